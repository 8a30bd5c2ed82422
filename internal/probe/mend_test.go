package probe_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/protocol/pb"
	"github.com/tfwitness/tfwitness/internal/provider/providertest"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

func TestRefusalsAreMended(t *testing.T) {
	text := func(config cty.Value, name string) string {
		if value := config.GetAttr(name); !value.IsNull() {
			return value.AsString()
		}
		return ""
	}
	for name, refuse := range map[string]func(tier, plan string) []*pb.Diagnostic{
		"choices": func(tier, _ string) []*pb.Diagnostic {
			return refusal(tier != "" && tier != "gold", "expected tier to be one of [gold], got "+tier)
		},
		"companion": func(tier, plan string) []*pb.Diagnostic {
			return refusal(tier != "" && plan == "", "all of `tier,plan` must be specified")
		},
		"conflict": func(tier, plan string) []*pb.Diagnostic {
			return refusal(tier != "" && plan == "z", `"tier": conflicts with plan`)
		},
		"condition": func(tier, plan string) []*pb.Diagnostic {
			return refusal(tier != "" && plan != "Edge", "spec.tier: Forbidden: may only be used when `plan` is 'Edge'")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, providertest.FakeResourceType{
				Schema:   schemaWith(optional("tier", cty.String), optional("plan", cty.String)),
				Validate: func(config cty.Value) []*pb.Diagnostic { return refuse(text(config, "tier"), text(config, "plan")) },
			})
			written := map[bool]string{true: oneThing, false: "resource \"test_thing\" \"a\" {\nname = \"a\"\nplan = \"z\"\n}"}[name == "companion"]
			if outcome := w.probe(written); outcome.Table[0].Tried != 2 || len(outcome.Findings) > 0 {
				t.Errorf("%+v, %s, %s", outcome.Table, brief(outcome), gaps(outcome))
			}
		})
	}
}

// at follows a name such as "rule.port" through the first of each block.
func at(config cty.Value, name string) cty.Value {
	return compare.ValueAtPath(config, pathOf(name))
}

func pathOf(name string) cty.Path {
	first, rest, isNested := strings.Cut(name, ".")
	if !isNested {
		return cty.GetAttrPath(first)
	}
	return append(cty.GetAttrPath(first).IndexInt(0), pathOf(rest)...)
}

func has(config cty.Value, name string) bool { return !compare.IsNullOrZeroValue(at(config, name)) }

func is(config cty.Value, name, text string) bool {
	return at(config, name).RawEquals(cty.StringVal(text))
}

func hasBlock(config cty.Value, name string) bool { return config.GetAttr(name).LengthInt() > 0 }

func required(name, description string) *protocol.AttributeOrBlockSchema {
	return &protocol.AttributeOrBlockSchema{Name: name, Type: cty.String, Required: true, Description: description}
}

func TestRefusalsAboutBlocksAreMended(t *testing.T) {
	for name, test := range map[string]struct {
		fields  []*protocol.AttributeOrBlockSchema
		written string
		refuse  func(cty.Value) []*pb.Diagnostic
	}{
		"an attribute chooses the block": {
			[]*protocol.AttributeOrBlockSchema{required("kind", ""), block("fixed_rate", optional("rate", cty.Number)), block("token_bucket", optional("burst", cty.Number))},
			"kind = \"FixedRate\"\nfixed_rate {}",
			func(c cty.Value) []*pb.Diagnostic {
				return refusal(hasBlock(c, "token_bucket") && (!is(c, "kind", "TokenBucket") || hasBlock(c, "fixed_rate")), "spec.tokenBucket: Forbidden: not of this kind")
			},
		},
		"a name must be that of another block": {
			[]*protocol.AttributeOrBlockSchema{block("disk", required("name", "")), block("mount", required("name", "Must match the name of a disk."), optional("shared", cty.Bool))}, "",
			func(c cty.Value) []*pb.Diagnostic {
				return refusal(has(c, "mount.name") && !at(c, "mount.name").RawEquals(at(c, "disk.name")), "mounts[0].name: Not found")
			},
		},
		"a map needs a key": {
			[]*protocol.AttributeOrBlockSchema{optional("quota", cty.Map(cty.String)), block("claim", optional("quota", cty.Map(cty.String)), optional("shared", cty.Bool))},
			`quota = { disk = "1" }`,
			func(c cty.Value) []*pb.Diagnostic {
				return refusal(hasBlock(c, "claim") && !has(c, "claim.quota"), "spec.claim[disk]: Required value")
			},
		},
		"what is asked for lies in a block that is not there": {
			[]*protocol.AttributeOrBlockSchema{block("alarm", optional("muted", cty.Bool), block("goal", optional("level", cty.Number)))}, "",
			func(c cty.Value) []*pb.Diagnostic {
				return refusal(hasBlock(c, "alarm") && !has(c, "alarm.goal.level"), "spec.alarm.goal.level: Required value")
			},
		},
		"an attribute is sent only if another names it": {
			[]*protocol.AttributeOrBlockSchema{block("goal", required("kind", "Valid values are `Share` and `TopLevel`."), optional("top_level", cty.Number))}, "",
			func(c cty.Value) []*pb.Diagnostic {
				return refusal(hasBlock(c, "goal") && (!has(c, "goal.top_level") || !is(c, "goal.kind", "TopLevel")), "spec.goal.topLevel: Required value")
			},
		},
		"the path stands in the text": {
			[]*protocol.AttributeOrBlockSchema{block("claim", required("tier", ""), optional("shared", cty.Bool))}, "",
			func(c cty.Value) []*pb.Diagnostic {
				if !hasBlock(c, "claim") || is(c, "claim.tier", "gold") {
					return nil
				}
				return []*pb.Diagnostic{providertest.ErrorDiagnostic(cty.GetAttrPath("claim"), `a shared claim wants claim.0.tier to be one of ["gold"]`, "")}
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, providertest.FakeResourceType{Schema: schemaWith(test.fields...), Validate: test.refuse})
			outcome := w.probe("resource \"test_thing\" \"a\" {\nname = \"a\"\n" + test.written + "\n}")
			if row := outcome.Table[0]; row.Tried != row.Arguments || len(outcome.Findings) > 0 {
				t.Errorf("%+v, %s, %s", row, brief(outcome), gaps(outcome))
			}
		})
	}
}

func TestAForbiddenBlockIsAskedAboutOnce(t *testing.T) {
	var asked atomic.Int64
	outcome := newWorld(t, providertest.FakeResourceType{
		Schema: schemaWith(block("hook", optional("note", cty.String), optional("size", cty.Number), optional("muted", cty.Bool))),
		Validate: func(config cty.Value) []*pb.Diagnostic {
			if hasBlock(config, "hook") {
				asked.Add(1)
			}
			return refusal(hasBlock(config, "hook"), "spec.hook: Forbidden: may not be set here")
		},
	}).probe(oneThing)
	if asked.Load() != 1 || strings.Count(gaps(outcome), "may not be set here") != 4 {
		t.Errorf("asked %d times: %s", asked.Load(), gaps(outcome))
	}
}
