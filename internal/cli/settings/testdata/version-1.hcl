format_version = 1

engine         = "bin/tofu"
report         = ["out/{root}.json", "{repo}/all.sarif"]
fail_on        = "warning"
wire           = "relay"
verify         = "all"
verify_timeout = "90s"
skip           = ["vault_token", "aws_*"]
show_values    = true
notes          = true
no_color       = true
annotate       = false
baseline       = "baseline.json"
bug_reports    = "bugs"
history_dir    = "history"
cache_dir      = "off"

accept {
  kind    = ["changed", "dropped"]
  address = "rancher2_notifier.*"
  path    = "smtp_config.tls"
  text    = "did not take effect"
  root    = "live/*"
  reason  = "The provider omits false."
}
