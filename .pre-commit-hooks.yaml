- id: tfwitness-check
  name: tfwitness check
  description: Find the inputs that break a module. Name the modules' folders in args, and run init in them first. Add --since=HEAD to report only what the commit adds.
  entry: tfwitness check
  language: golang
  files: \.(tf|tofu|tfvars)(\.json)?$|\.tftpl$|(^|/)\.(tfwitness|terraform\.lock)\.hcl$
  pass_filenames: false

- id: tfwitness-check-installed
  name: tfwitness check
  description: The same, with the tfwitness on PATH.
  entry: tfwitness check
  language: system
  files: \.(tf|tofu|tfvars)(\.json)?$|\.tftpl$|(^|/)\.(tfwitness|terraform\.lock)\.hcl$
  pass_filenames: false
