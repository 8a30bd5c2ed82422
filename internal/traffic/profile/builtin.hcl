# The built-in profiles. docs/wire.md describes the keys; .tfwitness.hcl takes the same blocks.

provider "kubernetes" {
  trace_types = ["kubernetes_manifest", "kubernetes_resource", "kubernetes_resources"]
}

provider "vault" {
  log_env = { TERRAFORM_VAULT_LOG_BODY = "true" }
}

provider "nomad" {
  relay {
    endpoint    = ["address", "NOMAD_ADDR"]
    ca_file     = ["ca_file", "NOMAD_CACERT"]
    ca_pem      = ["ca_pem"]
    ca_dir      = ["NOMAD_CAPATH"]
    cert_file   = ["cert_file", "NOMAD_CLIENT_CERT"]
    cert_pem    = ["cert_pem"]
    key_file    = ["key_file", "NOMAD_CLIENT_KEY"]
    key_pem     = ["key_pem"]
    insecure    = ["skip_verify", "NOMAD_SKIP_VERIFY"]
    server_name = ["NOMAD_TLS_SERVER_NAME"]
    harmless    = ["auth_jwt", "consul_token", "headers", "http_auth", "ignore_env_vars", "region", "secret_id", "vault_token"]
  }
}

provider "rancher2" {
  relay {
    endpoint      = ["api_url", "RANCHER_URL"]
    ca_pem        = ["ca_certs", "RANCHER_CA_CERTS"]
    insecure      = ["insecure", "RANCHER_INSECURE"]
    harmless      = ["access_key", "bootstrap", "retries", "secret_key", "timeout", "token_key"]
    rewrite_links = true
  }
}

provider "rundeck" {
  relay {
    endpoint = ["url", "RUNDECK_URL"]
    harmless = ["api_version", "auth_password", "auth_token", "auth_username"]
  }
}

# These call no API. Some run the user's own programs, which must not inherit a raised log level.
provider "archive" { api = false }
provider "cloudinit" { api = false }
provider "external" { api = false }
provider "local" { api = false }
provider "null" { api = false }
provider "random" { api = false }
provider "shell" { api = false }
provider "template" { api = false }
provider "time" { api = false }
provider "tls" { api = false }

warning "warning-header" {
  header  = "Warning"
  pattern = "\\b299 \\S+ \"((?:[^\"\\\\]|\\\\.)*)\""
}

warning "deprecation-header" {
  header = "Deprecation"
  prefix = "This endpoint is deprecated. Deprecation: "
}

warning "sunset-header" {
  header = "Sunset"
  prefix = "This endpoint will be withdrawn. Sunset: "
}

warning "graphql" {
  request = "\"query\"\\s*:\\s*\"\\s*(mutation|query|\\{)"
  paths   = ["errors"]
  fields  = ["message"]
}

warning "nomad" {
  providers = ["nomad"]
  paths     = ["Warnings"]
}

warning "vault" {
  providers = ["vault", "openbao"]
  paths     = ["warnings"]
}

warning "gcp-operation" {
  providers = ["google", "google-beta"]
  response  = "\"kind\"\\s*:\\s*\"\\w+#operation\""
  paths     = ["warnings", "apiWarning"]
  fields    = ["message"]
}

warning "rundeck-failed" {
  providers = ["rundeck"]
  paths     = ["failed", "result.failed.job"]
  fields    = ["name", "error", "message"]
  prefix    = "The import of this job failed: "
}

warning "rundeck-skipped" {
  providers = ["rundeck"]
  paths     = ["skipped", "result.skipped.job"]
  fields    = ["name", "error", "message"]
  prefix    = "The import of this job was skipped: "
}
