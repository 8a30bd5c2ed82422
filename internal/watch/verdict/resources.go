package verdict

import (
	"fmt"
	"slices"

	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/judge/change"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
	"github.com/tfwitness/tfwitness/internal/tf/config"
	"github.com/tfwitness/tfwitness/internal/watch/origin"
)

// maxRelated is the most resources that one change is said to follow from.
const maxRelated = 20

// wholeResources gives the verdicts on the resources that are created, destroyed or replaced with
// no argument to blame.
func (p Plan) wholeResources(refresh change.Refresh) []judge.Loss {
	var losses []judge.Loss
	// recreated counts, for each type, the plans of new objects that another verdict accounts for.
	recreated := map[*config.Resource]int{}
	add := func(call *record.Call, kind finding.Kind, cause judge.Cause, replaces bool) {
		losses = append(losses, judge.Loss{Call: call, Kind: kind, Cause: cause, Written: compare.Absent, Stored: compare.Absent, Replaces: replaces})
	}
	account := func(call *record.Call) {
		for _, block := range p.Origins.Of(call).Blocks {
			recreated[block.Resource]++
		}
	}
	for _, read := range p.Changes.Gone {
		switch from := p.Origins.Of(read); {
		case from.InState && len(from.Blocks) == 0:
			// It has left the configuration too, so there is nothing to plan.
		case p.vanishedBefore(read):
			add(read, finding.PerpetualDiff, goneAgain, false)
		default:
			add(read, finding.Drift, gone, false)
		}
		account(read)
	}
	for _, read := range refresh.Unplanned {
		if p.Origins.Of(read).Tainted {
			add(read, finding.Pending, tainted, true)
			account(read)
		} else {
			add(read, finding.Pending, leaves, false)
		}
	}
	for _, planned := range p.Changes.Planned {
		if planned.Replaced && planned.NoOp {
			add(planned.Call, finding.Pending, replacedOnDemand, true)
		}
	}
	for _, planned := range p.Changes.Planned {
		if !planned.Call.Creates() || planned.Replacement {
			continue
		}
		blocks := p.Origins.Of(planned.Call).Blocks
		if at := slices.IndexFunc(blocks, func(block origin.Block) bool { return recreated[block.Resource] > 0 }); at >= 0 {
			recreated[blocks[at].Resource]--
		} else {
			add(planned.Call, finding.Pending, created, false)
		}
	}
	return losses
}

// findCauses turns a pending change into one that follows another, where its expression draws on a
// resource that changes, and its value is unknown or is what that resource changes to.
func (p Plan) findCauses(losses []judge.Loss) {
	type changing struct {
		addresses []string
		// values holds the facts of each new value.
		values map[string]bool
	}
	byBlock := map[*config.Resource]*changing{}
	for _, loss := range losses {
		from := p.Origins.Of(loss.Call)
		if len(from.Blocks) != 1 {
			continue
		}
		if byBlock[from.Blocks[0].Resource] == nil {
			byBlock[from.Blocks[0].Resource] = &changing{values: map[string]bool{}}
		}
		c := byBlock[from.Blocks[0].Resource]
		if len(c.addresses) < maxRelated && from.Address() != "" && !slices.Contains(c.addresses, from.Address()) {
			c.addresses = append(c.addresses, from.Address())
		}
		if len(loss.Path) > 0 {
			c.values[compare.ContentKey(loss.Stored)+"\x00"+compare.ContentKey(loss.Planned)] = true
		}
	}
	behind := newBehind(p)
	for i, loss := range losses {
		isUnknown := loss.Cause == unknownYet
		if !isUnknown && (loss.Cause != edit || len(byBlock) < 2) {
			continue
		}
		for _, resource := range behind.of(loss) {
			c := byBlock[resource]
			if c != nil && (isUnknown || c.values[compare.ContentKey(loss.Stored)+"\x00"+compare.ContentKey(loss.Planned)]) {
				losses[i].Cause = follows
				losses[i].Related = append(losses[i].Related, c.addresses...)
			}
		}
	}
}

// behind finds the resources that an argument's expression draws on. Thousands of instances share one expression.
type behind struct {
	origins *origin.Resolver
	known   map[argumentKey][]*config.Resource
}

type argumentKey struct {
	resource *config.Resource
	path     string
}

func newBehind(p Plan) *behind {
	return &behind{p.Origins, map[argumentKey][]*config.Resource{}}
}

func (b *behind) of(loss judge.Loss) []*config.Resource {
	blocks := b.origins.Of(loss.Call).Blocks
	if len(blocks) != 1 {
		return nil
	}
	block := blocks[0]
	key := argumentKey{blocks[0].Resource, fmt.Sprintf("%#v", loss.Path)}
	if _, known := b.known[key]; !known {
		values, err := loss.Call.Values()
		if err != nil {
			return nil
		}
		b.known[key] = block.Scope().Dependencies(block.InputsAt(values.Schema, values.Config, loss.Path)...).Resources
	}
	return b.known[key]
}
