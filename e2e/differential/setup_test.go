package differential

import (
	"fmt"
	"math/rand/v2"

	"github.com/tfwitness/tfwitness/internal/lab"
)

// setup is one generated way of running an engine. In its texts, $TOP is the folder that holds
// everything, with the root module in $TOP/stacks/app, and $REAL is the engine itself.
type setup struct {
	engine      lab.InstallableProgram
	wrapper     wrapper
	provisioner provisioner
	place       place
	variable    variable
	route       route
	echo        string
	workspace   string
	log         string
	savedPlan   bool
	options     string
}

// wrapper is a script that stands on PATH in the engine's place.
type wrapper struct {
	name, script string
	// plain wrappers must be watched. works is false where a machine may not allow the script at all.
	plain, works bool
}

var wrappers = []wrapper{
	{"none", "", true, true},
	{"none", "", true, true},
	{"exec", `exec $REAL "$@"`, true, true},
	{"child, as tfenv", `PATH=${REAL%/*}:$PATH; $REAL "$@"; exit $?`, true, true},
	{"sets the account", `export LEGACY_TOKEN=staging-$$-account; exec $REAL "$@"`, true, true},
	{"unsets the account", `unset LEGACY_TOKEN; exec $REAL "$@"`, true, true},
	{"sets the account only to apply", `case " $* " in *" apply "*) export LEGACY_TOKEN=deploy-account ;; esac; exec $REAL "$@"`, true, true},
	{"moves the data folder", `export TF_DATA_DIR=../data; exec $REAL "$@"`, true, true},
	{"changes folder", `cd $TOP/stacks; for a; do shift; case $a in -chdir=*) ;; *) set -- "$@" "$a" ;; esac; done; exec $REAL -chdir=app "$@"`, true, true},
	{"adds options", `export TF_CLI_ARGS_apply="$TF_CLI_ARGS_apply -parallelism=1"; exec $REAL "$@"`, true, true},
	{"validates first", `$REAL -chdir=$TOP/stacks/app validate >/dev/null 2>&1; exec $REAL "$@"`, true, true},
	{"asks for outputs afterwards", `$REAL "$@"; s=$?; $REAL -chdir=$TOP/stacks/app providers schema -json | wc -l; exit $s`, true, true},
	{"runs init first", `$REAL -chdir=$TOP/stacks/app init >/dev/null </dev/null; exec $REAL "$@"`, false, true},
	{"drops variables", `unset TF_REATTACH_PROVIDERS; exec $REAL "$@"`, false, true},
	{"sets a umask", `umask 077; exec $REAL "$@"`, false, true},
	{"keeps a log of its runs", `echo "$1" >>$TOP/wrapper.log; exec $REAL "$@"`, true, true},
	{"reads its account from a file", `export $(cat $TOP/account.env | xargs); exec $REAL "$@"`, true, true},
	{"a version manager's shim", `exec $TOP/manager/asdf exec $ENGINE "$@"`, true, true},
	{"spends a code on each run", `mkdir $TOP/codes 2>/dev/null; n=$(ls $TOP/codes | wc -l); cp $TOP/account.env $TOP/codes/$n; exec $REAL "$@"`, false, true},
	{"works only once for each step", `[ -z "$STEP" ] || ln -s used $TOP/code-$STEP || exit 9; exec $REAL "$@"`, false, true},
	{"reads a code from its input", `read -r code; export LEGACY_TOKEN=code-$code-account; exec $REAL "$@"`, false, true},
	{"runs init after a failure", `$REAL "$@" || { s=$?; [ $s = 2 ] || $REAL init; exit $s; }`, false, true},
	{"hides its sandbox", `u=un; exec ${u}share -rpf --mount-proc $REAL "$@"`, false, false},
}

// provisioner is a local-exec provisioner of the thing. Most start a second engine in $TOP/nested/child,
// which has to install its provider there.
type provisioner struct {
	name, arguments string
	// plain provisioners must be watched.
	plain bool
}

var provisioners = []provisioner{
	{"none", "", true},
	{"none", "", true},
	{"none", "", true},
	{"plain programs", `command = "ls $TOP/nested | tee $TOP/listing"`, true},
	{"make, with the variable cleared", "command = \"make -s -C $TOP/nested\"\nenvironment = { TF_REATTACH_PROVIDERS = \"\" }", true},
	{"make", `command = "make -s -C $TOP/nested"`, false},
	{"a script that pins its engine", `command = "sh ../../nested/pinned.sh"`, false},
	{"a command from a function", `command = join(" ", ["sh", "$TOP/nested/pinned.sh"])`, false},
	{"another language", "command = \"BEGIN { exit system(ENVIRON[\\\"TOP\\\"] \\\"/nested/pinned.sh\\\") }\"\ninterpreter = [\"awk\"]", false},
}

// place is the folder that the command is typed in, and its -chdir.
type place struct{ dir, chdir string }

var places = []place{
	{"stacks/app", ""},
	{"stacks/app", ""},
	{".", "stacks/app"},
	{"link-to-app", ""},
	{"link-to-other", "../app"},
	{".", "link-to-other/../app"},
	{"stacks/other", "$TOP/link-to-app"},
}

// variable is a way to give the secret: shell commands to run first, and options for the engine.
type variable struct{ name, before, options string }

var variables = []variable{
	{"-var", "", `-var "secret=$SECRET"`},
	{"TF_VAR", `export TF_VAR_secret="$SECRET"`, ""},
	{"TF_CLI_ARGS", `export TF_CLI_ARGS_$COMMAND="-var='secret=$SECRET'"`, ""},
	{"-var-file", `echo "secret = \"$SECRET\"" >$TOP/stacks/given.tfvars`, "-var-file=../given.tfvars"},
	{"auto file", `echo "{\"secret\": \"$SECRET\"}" >$TOP/stacks/app/given.auto.tfvars.json`, ""},
	{"named pipe", `mkfifo $TOP/pipe-$STEP; echo "secret = \"$SECRET\"" >$TOP/pipe-$STEP 2>&- &`, "-var-file=$TOP/pipe-$STEP"},
	{"inherited pipe", "", `-var-file=<(echo "secret = \"$SECRET\"")`},
}

// route is how the secret reaches a request: the provider's path, and the source of the thing's note.
type route struct{ name, path, source string }

var routes = []route{
	{"an argument", `""`, `locals { note = "see ${var.secret}" }`},
	{"a part of it", `""`, `locals { note = split(" ", var.secret)[1] }`},
	{"encoded", `""`, `locals { note = base64encode(var.secret) }`},
	{"a document", `""`, `locals { note = jsonencode({ login = { password = var.secret } }) }`},
	{"the provider block", `"/${urlencode(split(" ", var.secret)[1])}"`, `locals { note = "plain" }`},
	{"a linked module", `""`, "module \"m\" {\n  source = \"./linked\"\n  value = var.secret\n}\nlocals { note = module.m.value }"},
	{"a data resource", `""`, "resource \"terraform_data\" \"d\" { input = { a = var.secret } }\nlocals { note = terraform_data.d.output.a }"},
}

var (
	workspaces = []string{"", "", "$ENGINE workspace select blue", "export TF_WORKSPACE=blue"}
	logs       = []string{
		"",
		"",
		"TF_LOG=debug",
		"TF_LOG=json",
		"TF_LOG=warn",
		"TF_LOG_PROVIDER=debug",
		"TF_LOG_CORE=debug",
		"TF_LOG=info TF_LOG_PROVIDER=trace",
	}
	ownOptions = []string{"", "--show-values", "--verify=all", "--show-values --notes"}
)

func pick[T any](random *rand.Rand, choices []T) T { return choices[random.IntN(len(choices))] }

func generate(seed uint64) setup {
	random := rand.New(rand.NewPCG(seed, 0))
	return setup{
		engine: pick(random, []lab.InstallableProgram{lab.Tofu, lab.Terraform}), wrapper: pick(random, wrappers), place: pick(random, places),
		variable: pick(random, variables), route: pick(random, routes), echo: pick(random, echoNames()),
		workspace: pick(random, workspaces), log: pick(random, logs), savedPlan: random.IntN(3) == 0, options: pick(random, ownOptions),
		provisioner: pick(random, provisioners),
	}
}

func (s setup) String() string {
	return fmt.Sprintf("%s; wrapper %s; provisioner %s; in %v; secret by %s, through %s, echoed %s; workspace %q; log %q; saved plan %t; options %q",
		s.engine, s.wrapper.name, s.provisioner.name, s.place, s.variable.name, s.route.name, s.echo, s.workspace, s.log, s.savedPlan, s.options)
}

// files returns the source, by path below $TOP.
func (s setup) files(api string) map[string]string {
	provisioned := ""
	if s.provisioner.arguments != "" {
		provisioned = "provisioner \"local-exec\" {\n" + s.provisioner.arguments + "\n}"
	}
	const required = "terraform {\n  required_providers {\n    legacy = { source = \"example.com/tfwitness/legacy\" }\n  }\n}\n"
	return map[string]string{
		"account.env":          "LEGACY_TOKEN=file-account\n",
		"manager/asdf":         "#!/bin/sh\nshift 2\nexec $REAL \"$@\"\n",
		"nested/Makefile":      "all:\n\t./pinned.sh\n",
		"nested/pinned.sh":     "#!/bin/sh\ncd $TOP/nested/child\nunset TF_LOG_PATH\nexec >/dev/null 2>&1\n$REAL init && $REAL validate\n",
		"nested/child/main.tf": required + `resource "legacy_thing" "a" { name = "child" }`,
		"stacks/app/main.tf": fmt.Sprintf(`terraform {
  required_providers {
    legacy = { source = "example.com/tfwitness/legacy", version = "~> 1" }
  }
}
variable "secret" { sensitive = true }
provider "legacy" { endpoint = join("", [%q, %s]) }
%s
resource "legacy_thing" "a" {
  for_each = { one = local.note }
  name     = "${terraform.workspace}-${each.key}"
  size     = 3
  note     = each.value
  %s
}
output "files" { value = fileset(path.module, "**/*.json") }
`, api, s.route.path, s.route.source, provisioned),
		"stacks/app/tests/main.tftest.hcl": "run \"create\" {}\nrun \"plan\" { command = plan }\nrun \"again\" {}\n",
		"stacks/other/empty.txt":           "",
		"modules/outer/main.tf":            "variable \"value\" {}\nmodule \"inner\" {\n  source = \"../inner\"\n  value = var.value\n}\noutput \"value\" { value = module.inner.value }\n",
		"modules/inner/main.tf":            "variable \"value\" {}\noutput \"value\" { value = upper(var.value) }\n",
		"stacks/app/policy/a.json":         "{}",
	}
}

var links = map[string]string{"link-to-app": "stacks/app", "link-to-other": "stacks/other", "stacks/app/linked": "../../modules/outer"}
