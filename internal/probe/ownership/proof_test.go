package ownership_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/probe/argument"
	"github.com/tfwitness/tfwitness/internal/probe/ownership"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// schemaOf reads arguments such as "NAME zone roles[] flag? rule.PORT". Those in capitals are
// required. They are strings, but for lists and booleans, and a dot leads into a block.
func schemaOf(arguments []string) []*protocol.AttributeOrBlockSchema {
	var fields []*protocol.AttributeOrBlockSchema
	blocks := map[string][]string{}
	for _, word := range arguments {
		if block, inner, found := strings.Cut(word, "."); found {
			blocks[block] = append(blocks[block], inner)
			continue
		}
		isRequired := word == strings.ToUpper(word)
		field := &protocol.AttributeOrBlockSchema{
			Name:     strings.ToLower(strings.TrimRight(word, "[]?")),
			Type:     cty.String,
			Required: isRequired,
			Optional: !isRequired,
		}
		if strings.HasSuffix(word, "[]") {
			field.Type = cty.List(cty.String)
		} else if strings.HasSuffix(word, "?") {
			field.Type = cty.Bool
		}
		fields = append(fields, field)
	}
	for name, inner := range blocks {
		field := &protocol.AttributeOrBlockSchema{
			Name:    strings.ToLower(name),
			IsBlock: true,
			Nesting: protocol.NestList,
			Nested:  protocol.NewBlockSchema(schemaOf(inner)...),
		}
		if name == strings.ToUpper(name) {
			field.MinItems = 1
		}
		fields = append(fields, field)
	}
	return fields
}

func written(typeName, arguments, config string) ownership.ResourceBeforeRenaming {
	id := &protocol.AttributeOrBlockSchema{Name: "id", Type: cty.String, Computed: true}
	schema := protocol.NewBlockSchema(append(schemaOf(strings.Fields(arguments)), id)...)
	return ownership.ResourceBeforeRenaming{
		Type:   ownership.NewArgumentClassifier(argument.NewTree("test_"+typeName, schema)),
		Config: providertest.ObjectFromHCL(schema, "{"+config+"}"), Planned: cty.DynamicVal, ProviderConfig: cty.EmptyObjectVal,
	}
}

// draftAmongCopies drafts a resource that depends on a mount "kv", a role "app", a policy "read",
// a namespace "shop", a database "books", a schema "sales", and a network whose id is "vpc-1".
func draftAmongCopies(resource ownership.ResourceBeforeRenaming) *ownership.ThrowawayConfig {
	names := newNames()
	var parents []ownership.ThrowawayDependency
	for _, parent := range []ownership.ResourceBeforeRenaming{
		written("mount", "PATH", `path = "kv"`), written("role", "NAME", `name = "app"`),
		written("policy", "NAME", `name = "read"`), written("namespace_v1", "METADATA.name", `metadata = [{ name = "shop" }]`),
		written("database", "NAME", `name = "books"`), written("schema", "NAME", `name = "sales"`),
	} {
		parents = append(parents, ownership.ThrowawayDependency{Draft: ownership.NewThrowawayConfig(parent, nil, names), Object: cty.DynamicVal})
	}
	network := ownership.ThrowawayDependency{
		Draft:  ownership.NewThrowawayConfig(written("vpc", "cidr", ""), nil, names),
		Object: providertest.ValueFromHCL(`{ id = "vpc-1" }`),
	}
	return ownership.NewThrowawayConfig(resource, append(parents, network), names)
}

// leaves joins the values of a configuration, in the order of its arguments' names.
func leaves(config cty.Value) string {
	var texts []string
	for _, leaf := range compare.PrimitiveLeaves(config) {
		texts = append(texts, withoutMarks(compare.PrimitiveAsString(leaf)))
	}
	return strings.Join(texts, " ")
}

func TestClaims(t *testing.T) {
	const refused ownership.OwnershipEvidenceKind = ""
	for _, test := range []struct {
		about, typeName, arguments, config string
		basis                              ownership.OwnershipEvidenceKind
		// want is the copy's configuration, unless it is refused.
		want string
	}{
		{"a name", "key", "BACKEND NAME", `backend = "transit", name = "orders"`, ownership.ByName, "transit orders#"},
		{"a name that repeats the type", "auth_role", "ROLE_NAME", `role_name = "ci"`, ownership.ByName, "ci#"},
		{"a name that is the type", "s3_bucket", "bucket", `bucket = "logs"`, ownership.ByName, "logs#"},
		{"a name in the metadata", "secret_v1", "METADATA.name METADATA.namespace", `metadata = [{ name = "db", namespace = "other" }]`, ownership.ByName, "db# other"},
		{"a name and an id", "service", "NAME service_id", `name = "web", service_id = "web-1"`, ownership.ByName, "web# web-1-#"},
		{"a path", "secret", "PATH DATA", `path = "secret/db", data = "{\"name\":\"x\"}"`, ownership.ByName, `{"name":"x"} secret/db#`},
		{"a path beside a name", "iam_user", "NAME path", `name = "ann", path = "/"`, ownership.ByName, "ann# /"},
		{"a path in each block", "keys", "key.PATH", `key = [{ path = "a/b" }, { path = "a/c" }]`, ownership.ByName, "a/b# a/c#"},
		{"a name that has a default", "auth_backend", "path TYPE", `type = "jwt"`, ownership.ByName, "jwt# jwt"},
		{"a name that the provider completes", "queue", "name name_prefix", `name_prefix = "jobs"`, ownership.ByName, "jobs"},
		{"a part's id in a stranger's object", "service", "NAME NODE check.CHECK_ID", `name = "a", node = "n", check = [{ check_id = "up" }]`, ownership.ByName, "up# a# n"},
		{"a switch that adopts", "record", "NAME allow_overwrite?", `name = "www", allow_overwrite = true`, ownership.ByName, "www#"},
		{"a name that stands for the only one", "config_entry", "KIND NAME", `kind = "proxy", name = "global"`, refused, ""},
		{"the same name without a kind", "group", "NAME", `name = "global"`, ownership.ByName, "global#"},
		{"an optional name of a stranger's object", "issuer", "ISSUER_REF issuer_name", `issuer_ref = "root"`, refused, ""},

		{"a literal place follows its parent", "key", "BACKEND NAME", `backend = "kv", name = "a"`, ownership.ByName, "kv# a#"},
		{"a path follows its parent", "secret", "PATH", `path = "kv/db"`, ownership.ByName, "kv#/db"},
		{"a reference follows its parent", "database", "NAME owner", `name = "db", owner = "app"`, ownership.ByName, "db# app#"},
		{"a place does not follow another type", "schema", "NAME database", `name = "s", database = "app"`, ownership.ByName, "app s#"},
		{"another argument does not follow", "thing", "NAME TYPE", `name = "a", type = "kv"`, ownership.ByName, "a# kv"},

		{"a setting of a copy", "backend_config", "BACKEND url", `backend = "kv"`, ownership.ByParent, "kv#"},
		{"a setting of a stranger's object", "backend_config", "BACKEND path", `backend = "pki", path = "kv"`, refused, ""},
		{"a setting of the default mount", "backend_client", "backend role_arn", `role_arn = "app"`, refused, ""},
		{"a setting of the account", "autopilot_config", "size", ``, refused, ""},
		{"a setting of the account with a copy as its value", "account_setting", "KEY_ARN", `key_arn = "app"`, refused, ""},
		{"a value that is called like the type", "security_label", "LABEL OBJECT_NAME", `label = "x", object_name = "users"`, refused, ""},
		{"a grant to a copy on a stranger's object", "grant", "DATABASE ROLE", `database = "prod", role = "app"`, refused, ""},
		{"a grant to a stranger on a copy", "grant", "NAMESPACE ROLE", `namespace = "shop", role = "public"`, ownership.ByParent, "shop# public"},
		{"a copy's schema in a stranger's database", "grant", "DATABASE schema ROLE", `database = "prod", schema = "sales", role = "ann"`, refused, ""},
		{"a copy's schema in the default database", "grant", "database SCHEMA ROLE", `schema = "sales", role = "ann"`, refused, ""},
		{"an optional place beside a stranger's", "grant", "SERVER database ROLE", `server = "prod", database = "books", role = "ann"`, refused, ""},
		{"a required place beside a stranger's", "grant", "SERVER DATABASE ROLE", `server = "prod", database = "books", role = "ann"`, ownership.ByParent, "books# ann prod"},
		{"any schema of a copy", "grant", "database schema ROLE", `database = "books", schema = "public", role = "ann"`, ownership.ByParent, "books# ann public"},
		{"a role that is named like a schema", "grant", "DATABASE ROLE", `database = "books", role = "sales"`, ownership.ByParent, "books# sales"},
		{"a link between copies", "grant_role", "GRANT_ROLE ROLE", `grant_role = "app", role = "app"`, ownership.ByParent, "app# app#"},
		{"a link to a stranger", "grant_role", "GRANT_ROLE ROLE", `grant_role = "app", role = "ann"`, refused, ""},
		{"a stranger's policy on a copy", "role_policy_attachment", "ROLE POLICY_ARN", `role = "app", policy_arn = "admin"`, ownership.ByParent, "admin app#"},
		{"a copy's policy on a stranger", "role_policy_attachment", "ROLE POLICY_ARN", `role = "ann", policy_arn = "read"`, refused, ""},
		{"all the holders of a stranger's policy", "policy_attachment", "NAME POLICY_ARN roles[]", `name = "a", policy_arn = "admin", roles = ["app"]`, refused, ""},
		{"a named policy on a stranger", "role_policy", "NAME ROLE POLICY", `name = "a", role = "ann", policy = "{}"`, refused, ""},
		{"an alias of a stranger in a copy", "group_alias", "NAME MOUNT CANONICAL_ID", `name = "a", mount = "kv", canonical_id = "g"`, refused, ""},
		{"a part of a copy that has only an id", "subnet", "VPC_ID", `vpc_id = "vpc-1"`, ownership.ByParent, "vpc-1"},
		{"a part of a stranger's object", "subnet", "VPC_ID", `vpc_id = "vpc-2"`, refused, ""},
		{"a default object", "default_security_group", "vpc_id", ``, refused, ""},
		{"the default object of a copy", "default_security_group", "vpc_id", `vpc_id = "vpc-1"`, ownership.ByParent, "vpc-1"},

		{"an id that the API chooses", "token", "description policies[] region", `policies = ["admin"], region = "east"`, ownership.ByNewID, "admin east"},
		{"an id that may be made of a required text", "licence", "TEXT", `text = "x"`, refused, ""},
		{"a new object on a stranger's", "address", "instance", `instance = "i-1"`, refused, ""},

		{"an id in a document", "object", "PATH DATA id_attribute", `path = "/a", data = "{ \"tag\": \"x\",\n \"id\": \"x\" }"`, ownership.ByName, "{ \"tag\": \"x\",\n \"id\": \"x#\" } /a"},
		{"another member as the id", "object", "PATH DATA id_attribute", `path = "/a", id_attribute = "m/k", data = "{\"m\":{\"k\":\"x\"}}"`, ownership.ByName, `{"m":{"k":"x#"}} m/k /a`},
		{"an id that is a number", "object", "PATH DATA id_attribute object_id", `path = "/a", object_id = "5", data = "{\"id\":5}"`, refused, ""},
		{"a request to a fixed path", "object", "PATH DATA id_attribute destroy_path", `path = "/a", destroy_path = "/a/x", data = "{\"id\":\"x\"}"`, refused, ""},
		{"a request to the copy's path", "object", "PATH DATA id_attribute destroy_path", `path = "/a", destroy_path = "/{id}", data = "{\"id\":\"x\"}"`, ownership.ByName, `{"id":"x#"} /{id} /a`},
		{"a manifest", "manifest", "BODY", `body = "apiVersion: v1\nmetadata:\n  name: a\n  namespace: shop\n"`, ownership.ByName, "apiVersion: v1\nmetadata:\n  name: a#\n  namespace: shop#\n"},
		{"two manifests", "manifest", "BODY", `body = "apiVersion: v1\nmetadata:\n  name: a\n---\nmetadata:\n  name: b\n"`, refused, ""},
		{"a job's specification", "job", "JOBSPEC", `jobspec = "job \"o\" {\n group \"o\" {}\n}"`, ownership.ByName, "job \"o#\" {\n group \"o\" {}\n}"},

		{"a stranger as a member", "group", "NAME member_ids[]", `name = "g", member_ids = ["admins"]`, ownership.ByName, "g#"},
		{"a copy as a member", "group", "NAME roles[]", `name = "g", roles = ["app"]`, ownership.ByName, "g# app#"},
		{"a stranger as a required member", "team", "NAME MEMBERS[]", `name = "g", members = ["ann"]`, refused, ""},
		{"all that a stranger holds", "publication", "NAME database all_tables?", `name = "p", database = "prod", all_tables = true`, refused, ""},
		{"all that a copy holds", "publication", "NAME database all_tables?", `name = "p", database = "books", all_tables = true`, ownership.ByName, "true books# p#"},
		{"claims that would outlive it", "set", "NAME namespace claim_template.size", `name = "a", claim_template = [{ size = "1" }]`, refused, ""},
		{"claims that go with its namespace", "set", "NAME namespace claim_template.size", `name = "a", namespace = "shop", claim_template = [{ size = "1" }]`, ownership.ByName, "1 a# shop#"},
	} {
		t.Run(test.about, func(t *testing.T) {
			draft := draftAmongCopies(written(test.typeName, test.arguments, test.config))
			claim, err := draft.ProveObjectWouldBelongToThisRun()
			if claim.Basis != test.basis {
				t.Fatalf("claimed by %q: %v", claim.Basis, err)
			}
			if got := leaves(draft.Config); err == nil && got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestAnUnwrittenPlaceFollowsTheParentThatItsDefaultNames(t *testing.T) {
	resource := written("backend_client", "backend", "")
	resource.Planned = providertest.ValueFromHCL(`{ backend = "kv" }`)
	draft := draftAmongCopies(resource)
	if claim, err := draft.ProveObjectWouldBelongToThisRun(); !claim.Inside || leaves(draft.Config) != "kv#" {
		t.Errorf("%q: %+v, %v", leaves(draft.Config), claim, err)
	}
}

func TestALiteralThatEqualsAParentsIDIsNotThatParent(t *testing.T) {
	resource := written("subnet", "VPC_ID", `vpc_id = "vpc-1"`)
	resource.Planned = resource.Config
	if claim, err := draftAmongCopies(resource).ProveObjectWouldBelongToThisRun(); err == nil {
		t.Errorf("claimed by %q", claim.Basis)
	}
}

func TestADataSourceFollowsItsParents(t *testing.T) {
	role := ownership.NewThrowawayConfig(written("role", "NAME", `name = "app"`), nil, newNames())
	lookup := written("role", "NAME note", `name = "app", note = "app"`)
	followed := ownership.PointDataSourceAtThrowawayDependencies(
		lookup.Type.Tree,
		lookup.Config,
		[]ownership.ThrowawayDependency{{Draft: role, Object: cty.DynamicVal}},
	)
	if got := leaves(followed); got != "app# app" {
		t.Errorf("got %q", got)
	}
}

func TestFence(t *testing.T) {
	const arguments = "name service_id region peer_region note owner if_not_exists? all_tables? is_default? read_path replica.region peer.namespace"
	draft := draftAmongCopies(written("service", arguments, `name = "a", region = "east", owner = "ann"`))
	claim, _ := draft.ProveObjectWouldBelongToThisRun()
	fence := draft.EditRestrictions(claim)
	tree := draft.Written.Type.Tree

	fixed := []string{"name", "region", "peer_region", "if_not_exists", "all_tables", "is_default", "read_path", "replica.region"}
	for _, a := range tree.All {
		if a.HasNestedArguments() {
			continue
		}
		value := cty.StringVal("other")
		if a.Field.Type == cty.Bool {
			value = cty.True
		}
		if err := fence.CheckNoRestrictedArgumentIsChanged(tree.ApplyEdits(draft.Config, argument.Edits{a: value}, nil)); (err != nil) != slices.Contains(fixed, a.Name) {
			t.Errorf("changing %s: %v", a.Name, err)
		}
	}
	if fence.CheckNoRestrictedArgumentIsChanged(tree.ApplyEdits(draft.Config, argument.Edits{tree.ArgumentNamed("region"): argument.Absent}, nil)) == nil {
		t.Error("the region may be left out")
	}

	for _, test := range []struct{ argument, value, want string }{
		{"owner", "admin", "admin false"},
		{"owner", "ann", "ann true"},
		{"owner", "tfw12aba", "tfw12aba true"},
		{"owner", "vpc-1", "vpc-1 true"},
		{"note", "admin", "admin true"},
		{"service_id", "2", "2# true"},
	} {
		value, ok := fence.MakeValueSafeToTry(tree.ArgumentNamed(test.argument), cty.StringVal(test.value))
		if got := fmt.Sprint(leaves(value), " ", ok); got != test.want {
			t.Errorf("%+v: got %s", test, got)
		}
	}
}
