variable "teams" { default = ["core"] }
variable "zone" { default = "a" }

locals {
  sizes = { a = 8, b = 12 }
  size  = local.sizes[var.zone]
  label = "team ${upper(var.teams)}"
}

resource "terraform_data" "a" {
  input = lower(var.teams)
}

resource "terraform_data" "b" {
  input = lower(var.teams)
}

output "size" { value = local.size }
output "label" { value = local.label }
