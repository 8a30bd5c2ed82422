# The built-in profiles. docs/wire.md describes the keys; .tfwitness.hcl takes the same blocks.

provider "aws" {
  quiet_sdk = true

  helper "a credential process" {
    pattern       = "credential_process"
    files         = ["shared_config_files", "shared_credentials_files", "shared_credentials_file", "AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"]
    default_files = ["~/.aws/config", "~/.aws/credentials"]
  }
}

provider "kubernetes" {
  log_level       = "debug"
  trace_types     = ["kubernetes_manifest", "kubernetes_resource", "kubernetes_resources"]
  prints_warnings = true
  quiet_sdk       = true

  helper "an exec plugin" {
    when = ["exec"]
  }

  helper "the exec plugin of a kubeconfig" {
    pattern = "\\b(exec|cmd-path)[\"']?\\s*:"
    files   = ["config_path", "config_paths", "KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS"]
  }
}

provider "vault" {
  log_level = "debug"
  log_env   = { TERRAFORM_VAULT_LOG_BODY = "true" }
  quiet_sdk = true

  helper "a token helper" {
    unless        = ["token", "VAULT_TOKEN"]
    pattern       = "token_helper"
    files         = ["VAULT_CONFIG_PATH"]
    default_files = ["~/.vault"]
  }

  helper "a browser" {
    when = ["auth_login_oidc"]
  }

  helper "a credential process" {
    when          = ["auth_login_aws", "auth_login"]
    pattern       = "credential_process"
    files         = ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"]
    default_files = ["~/.aws/config", "~/.aws/credentials"]
  }
}

provider "google" {
  log_level    = "debug"
  quiet_sdk    = true
  upload_types = ["google_storage_bucket_object", "google_storage_bucket_object_content"]

  helper "a credential helper" {
    when = ["GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES"]
  }
}

provider "google-beta" {
  log_level    = "debug"
  quiet_sdk    = true
  upload_types = ["google_storage_bucket_object", "google_storage_bucket_object_content"]

  helper "a credential helper" {
    when = ["GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES"]
  }
}

provider "github" {
  log_level = "debug"

  helper "the gh command" {
    unless = ["token", "app_auth", "GITHUB_TOKEN"]
  }
}

provider "auth0" {
  log_level = "off"
  log_env   = { AUTH0_DEBUG = "true" }
}

provider "oci" {
  log_level      = "off"
  log_env        = { OCI_GO_SDK_DEBUG = "v" }
  log_blocked_by = ["OCI_GO_SDK_LOG_OUTPUT_MODE"]
  upload_types = [
    "oci_objectstorage_object", "oci_generic_artifacts_content_artifact_by_path", "oci_generic_artifacts_content_generic_artifacts_content",
    "oci_datascience_job", "oci_datascience_model",
  ]
}

provider "datadog" {
  log_level = "debug"

  helper "a credential process" {
    when          = ["cloud_provider_type"]
    pattern       = "credential_process"
    files         = ["AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"]
    default_files = ["~/.aws/config", "~/.aws/credentials"]
  }
}

# cloudflare needs the level only before version 5, and hcloud only for its older resources.
provider "cloudflare" { log_level = "debug" }
provider "hcloud" { log_level = "debug" }
provider "digitalocean" { log_level = "debug" }
provider "elasticstack" { log_level = "debug" }
provider "newrelic" { log_level = "debug" }
provider "pagerduty" { log_level = "debug" }

provider "consul" {
  relay {
    endpoint    = ["address", "CONSUL_ADDRESS", "CONSUL_HTTP_ADDR"]
    scheme      = ["scheme", "CONSUL_SCHEME", "CONSUL_HTTP_SCHEME"]
    ca_file     = ["ca_file", "CONSUL_CA_FILE", "CONSUL_CACERT"]
    ca_pem      = ["ca_pem"]
    ca_dir      = ["ca_path", "CONSUL_CAPATH"]
    cert_file   = ["cert_file", "CONSUL_CERT_FILE", "CONSUL_CLIENT_CERT"]
    cert_pem    = ["cert_pem"]
    key_file    = ["key_file", "CONSUL_KEY_FILE", "CONSUL_CLIENT_KEY"]
    key_pem     = ["key_pem"]
    insecure    = ["insecure_https"]
    server_name = ["CONSUL_TLS_SERVER_NAME"]
    harmless    = ["auth_jwt", "datacenter", "header", "http_auth", "namespace", "token"]
    unsupported = ["CONSUL_HTTP_SSL", "CONSUL_HTTP_SSL_VERIFY"]
    set         = { scheme = "http", insecure_https = false }
  }
}

provider "helm" {
  prints_warnings = true

  relay {
    endpoint    = ["kubernetes.host", "KUBE_HOST"]
    ca_pem      = ["kubernetes.cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA"]
    cert_pem    = ["kubernetes.client_certificate", "KUBE_CLIENT_CERT_DATA"]
    key_pem     = ["kubernetes.client_key", "KUBE_CLIENT_KEY_DATA"]
    insecure    = ["kubernetes.insecure", "KUBE_INSECURE"]
    server_name = ["kubernetes.tls_server_name", "KUBE_TLS_SERVER_NAME"]
    harmless = [
      "kubernetes.token", "kubernetes.username", "kubernetes.password", "burst_limit", "debug", "experiments", "helm_driver",
      "plugins_path", "qps", "registries", "registry", "registry_config_path", "repository_cache", "repository_config_path",
    ]
    unsupported = ["KUBE_CONFIG_PATH", "KUBE_CONFIG_PATHS", "KUBE_PROXY_URL"]
    set         = { "kubernetes.insecure" = false, "kubernetes.tls_server_name" = "" }
    serve_tls   = true
  }
}

provider "kubectl" {
  prints_warnings = true

  relay {
    endpoint      = ["host", "KUBE_HOST"]
    ca_pem        = ["cluster_ca_certificate", "KUBE_CLUSTER_CA_CERT_DATA"]
    cert_pem      = ["client_certificate", "KUBE_CLIENT_CERT_DATA"]
    key_pem       = ["client_key", "KUBE_CLIENT_KEY_DATA"]
    insecure      = ["insecure", "KUBE_INSECURE"]
    server_name   = ["tls_server_name", "KUBE_TLS_SERVER_NAME"]
    must_be_false = ["load_config_file", "KUBE_LOAD_CONFIG_FILE"]
    harmless      = ["apply_retry_count", "password", "token", "username"]
    unsupported   = ["KUBE_PROXY_URL", "KUBE_TLS_SERVER_NAME"]
    set           = { insecure = false, tls_server_name = "" }
    serve_tls     = true
  }
}

provider "grafana" {
  relay {
    endpoint  = ["url", "GRAFANA_URL"]
    ca_file   = ["ca_cert", "GRAFANA_CA_CERT"]
    ca_pem    = ["ca_cert", "GRAFANA_CA_CERT"]
    cert_file = ["tls_cert", "GRAFANA_TLS_CERT"]
    cert_pem  = ["tls_cert", "GRAFANA_TLS_CERT"]
    key_file  = ["tls_key", "GRAFANA_TLS_KEY"]
    key_pem   = ["tls_key", "GRAFANA_TLS_KEY"]
    insecure  = ["insecure_skip_verify", "GRAFANA_INSECURE_SKIP_VERIFY"]
    harmless = [
      "auth", "cloud_access_policy_token", "cloud_api_url", "http_headers", "org_id", "retries", "retry_status_codes", "retry_wait",
      "sm_access_token", "sm_url", "stack_id", "store_dashboard_sha256",
    ]
    # The provider tells the OnCall service the address of Grafana, in a request that does not go through the relay.
    unsupported_types = ["grafana_oncall_*"]
  }
}

provider "restapi" {
  relay {
    endpoint  = ["uri", "REST_API_URI"]
    ca_file   = ["root_ca_file", "REST_API_ROOT_CA_FILE"]
    ca_pem    = ["root_ca_string", "REST_API_ROOT_CA_STRING"]
    cert_file = ["cert_file", "REST_API_CERT_FILE"]
    cert_pem  = ["cert_string", "REST_API_CERT_STRING"]
    key_file  = ["key_file", "REST_API_KEY_FILE"]
    key_pem   = ["key_string", "REST_API_KEY_STRING"]
    insecure  = ["insecure", "REST_API_INSECURE"]
    harmless = [
      "bearer_token", "copy_keys", "create_method", "create_returns_object", "debug", "destroy_method", "headers", "id_attribute",
      "oauth_client_credentials", "password", "rate_limit", "read_method", "retries", "test_path", "timeout", "update_method",
      "username", "write_returns_object", "xssi_prefix",
    ]
    unsupported = ["REST_API_USE_COOKIES"]
  }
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

# These call no API, and can run the user's own programs.
provider "external" { api = false }
provider "local" { api = false }
provider "shell" { api = false }

# These call no API, and start no program.
provider "archive" {
  api       = false
  quiet_sdk = true
}

provider "cloudinit" {
  api       = false
  quiet_sdk = true
}

provider "null" {
  api       = false
  quiet_sdk = true
}

provider "random" {
  api       = false
  quiet_sdk = true
}

provider "template" {
  api       = false
  quiet_sdk = true
}

provider "time" {
  api       = false
  quiet_sdk = true
}

provider "tls" {
  api       = false
  quiet_sdk = true
}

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

warning "azure-deprecating" {
  header = "Azure-Deprecating"
}

warning "cloudflare" {
  providers = ["cloudflare"]
  response  = "\"success\"\\s*:\\s*true"
  paths     = ["messages"]
  fields    = ["message"]
}

warning "datadog-service-definition" {
  providers = ["datadog"]
  paths     = ["data.attributes.meta.warnings"]
  fields    = ["instance-location", "message"]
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
