terraform {
  required_providers {
    demo = { source = "example.com/tfwitness/demo" }
  }
}

variable "endpoint" {
  type = string
}

provider "demo" {
  endpoint = var.endpoint
}

resource "demo_notifier" "mail" {
  name = "mail"

  smtp_config {
    host = "smtp.example.com"
    tls  = false
  }
}

resource "demo_job" "backup" {
  name = "backup"

  command {
    shell_command = "run-backup"

    step_plugin {
      type = "log-filter"
    }
  }
}
