package checktest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// newFakeProvider returns an in-memory provider whose validation errors are worded like those of terraform-plugin-sdk.
// It has the resource types test_server, test_queue (which needs a target block) and test_bucket (which looks as if it
// were built on that SDK), the data sources test_image and test_region, and the action test_call.
func newFakeProvider() *providertest.Provider {
	optional := func(name string, ty cty.Type) *protocol.AttributeOrBlockSchema {
		return &protocol.AttributeOrBlockSchema{Name: name, Type: ty, Optional: true}
	}
	computed := func(name string) *protocol.AttributeOrBlockSchema {
		return &protocol.AttributeOrBlockSchema{Name: name, Type: cty.String, Computed: true}
	}
	block := func(name string, least, most int, fields ...*protocol.AttributeOrBlockSchema) *protocol.AttributeOrBlockSchema {
		return &protocol.AttributeOrBlockSchema{
			Name:     name,
			IsBlock:  true,
			Nesting:  protocol.NestList,
			MinItems: least,
			MaxItems: most,
			Nested:   protocol.NewBlockSchema(fields...),
		}
	}
	server := protocol.NewBlockSchema(
		computed("id"), computed("arn"), &protocol.AttributeOrBlockSchema{Name: "token", Type: cty.String, Computed: true, Sensitive: true},
		&protocol.AttributeOrBlockSchema{Name: "name", Type: cty.String, Required: true},
		&protocol.AttributeOrBlockSchema{Name: "password", Type: cty.String, Optional: true, Sensitive: true},
		optional("tier", cty.String), optional("note", cty.String), optional("timeout", cty.String), optional("acl", cty.String),
		optional("size", cty.Number), optional("public", cty.Bool), optional("subnet_id", cty.String),
		optional("pool_id", cty.String), optional("pool_groups", cty.List(cty.String)), optional("tags", cty.Map(cty.String)),
		block("rule", 0, 0, optional("port", cty.Number), optional("action", cty.String)),
		block("backup", 0, 1, optional("days", cty.Number), optional("copies", cty.Number)),
	)
	bucket := protocol.NewBlockSchema(
		&protocol.AttributeOrBlockSchema{Name: "id", Type: cty.String, Optional: true, Computed: true},
		&protocol.AttributeOrBlockSchema{Name: "backoff", Type: cty.String, Optional: true, Description: "A duration in seconds, terminated by 's'."},
		&protocol.AttributeOrBlockSchema{Name: "lease", Type: cty.String, Optional: true, Description: "A duration ending in 's', or a number of seconds."},
		optional("readers", cty.List(cty.String)), optional("region", cty.String), optional("label", cty.String),
		computed("admin_password"), computed("creation_token"),
		block("login", 0, 0, computed("user"), &protocol.AttributeOrBlockSchema{Name: "key", Type: cty.String, Computed: true, Sensitive: true}),
	)
	provider := providertest.New(map[string]providertest.FakeResourceType{
		"test_server": {Schema: server, Validate: validateFakeServerResource},
		"test_queue":  {Schema: protocol.NewBlockSchema(computed("id"), block("target", 1, 0, optional("arn", cty.String)))},
		"test_bucket": {Schema: bucket, Validate: validateFakeBucketResource},
		"test_call":   {Mode: protocol.Action, Schema: protocol.NewBlockSchema(optional("url", cty.String))},
		"test_region": {
			Mode: protocol.Data,
			Schema: protocol.NewBlockSchema(
				computed("partition"),
				&protocol.AttributeOrBlockSchema{Name: "name", Type: cty.String, Optional: true, Computed: true},
			),
		},
		"test_image": {
			Mode: protocol.Data, Schema: protocol.NewBlockSchema(computed("id"), optional("owner_id", cty.String), optional("tier", cty.String), optional("region", cty.String)),
			Validate: func(config cty.Value) []*pb.Diagnostic {
				return validateValueIsAllowed(cty.GetAttrPath("tier"), "tier", config.GetAttr("tier"), "hot", "cold")
			},
		},
	})
	provider.Schemas.RegisterSchemaForTest(protocol.ProviderConfig, "", protocol.NewBlockSchema(optional("region", cty.String)))
	return provider
}

func validateFakeBucketResource(config cty.Value) []*pb.Diagnostic {
	label, path := config.GetAttr("label"), cty.GetAttrPath("label")
	switch {
	case !compare.IsKnownNonNull(label):
	case strings.Contains(label.AsString(), ":"):
		return []*pb.Diagnostic{providertest.ErrorDiagnostic(path, "label may not contain a colon", "")}
	case label.AsString() == "legacy":
		return []*pb.Diagnostic{providertest.WarningDiagnostic(path, "Reserved label", "This will be an error in a future version.")}
	}
	return nil
}

const maxNameLength = 16

func isValidFakeServerName(name string) bool { return name != "" && len(name) <= maxNameLength }

func validateFakeServerResource(config cty.Value) []*pb.Diagnostic {
	var diagnostics []*pb.Diagnostic
	refuse := func(name, summary, format string, args ...any) {
		diagnostics = append(diagnostics, providertest.ErrorDiagnostic(cty.GetAttrPath(name), summary, fmt.Sprintf(format, args...)))
	}
	isSet := func(name string) bool { return compare.IsKnownNonNull(config.GetAttr(name)) }
	text := func(name string) string { return config.GetAttr(name).AsString() }

	if config.GetAttr("name").IsNull() {
		refuse("name", "Missing required argument", `The argument "name" is required, but no definition was found.`)
	} else if isSet("name") && !isValidFakeServerName(text("name")) {
		refuse("name", "Invalid value", "expected length of name to be in the range (1 - %d), got %s", maxNameLength, text("name"))
	}
	if isSet("public") && isSet("subnet_id") {
		refuse("public", "Conflicting configuration arguments", `"public": conflicts with subnet_id`)
		refuse("subnet_id", "Conflicting configuration arguments", `"subnet_id": conflicts with public`)
	}
	if isSet("pool_groups") && config.GetAttr("pool_id").IsNull() {
		refuse("pool_groups", "Missing required argument", "\"pool_groups\": all of `pool_groups,pool_id` must be specified")
	}
	if isSet("timeout") {
		if _, err := time.ParseDuration(text("timeout")); err != nil {
			refuse("timeout", "Invalid value", `"timeout" cannot be parsed as a duration: %v`, err)
		}
	}
	if isSet("acl") {
		diagnostics = append(diagnostics, providertest.WarningDiagnostic(cty.GetAttrPath("acl"), "Argument is deprecated", "Use a rule block instead."))
	}
	diagnostics = append(diagnostics, validateValueIsAllowed(cty.GetAttrPath("tier"), "tier", config.GetAttr("tier"), "hot", "cold")...)
	if isSet("rule") {
		for i, rule := range config.GetAttr("rule").AsValueSlice() {
			path := cty.GetAttrPath("rule").IndexInt(i).GetAttr("action")
			diagnostics = append(diagnostics, validateValueIsAllowed(path, fmt.Sprintf("rule.%d.action", i), rule.GetAttr("action"), "allow", "deny")...)
		}
	}
	return diagnostics
}

func validateValueIsAllowed(path cty.Path, pathInMessage string, value cty.Value, allowed ...string) []*pb.Diagnostic {
	if !compare.IsKnownNonNull(value) || slices.Contains(allowed, value.AsString()) {
		return nil
	}
	return []*pb.Diagnostic{
		providertest.ErrorDiagnostic(path, fmt.Sprintf("expected %s to be one of %v, got %s", pathInMessage, allowed, value.AsString()), ""),
	}
}
