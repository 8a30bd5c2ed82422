package examine

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tfwitness/tfwitness/internal/judge"
	"github.com/tfwitness/tfwitness/internal/protocol"
	"github.com/tfwitness/tfwitness/internal/provider/record"
	"github.com/tfwitness/tfwitness/internal/tf/compare"
)

// addLaterWritersOfSameObject names, for each value that did not take effect, the other resources that wrote to the same
// remote object later in the run. They are to blame if the value was still there when its own resource was done.
func (e *FinishedRunAnalysis) addLaterWritersOfSameObject() {
	writersByCall := map[*record.Call][]*record.Call{}
	var writes *writesByObject
	for i, loss := range e.readBack.Losses {
		if len(loss.Rivals) > 0 || loss.Spelling != "" || len(loss.Path) == 0 || len(e.changes.Applied) == 0 {
			continue
		}
		if writes == nil {
			writes = e.indexWritesByObject()
		}
		writers, isKnown := writersByCall[loss.Call]
		if !isKnown {
			writers = e.laterWritersOfSameObject(writes, loss)
			writersByCall[loss.Call] = writers
		}
		if len(writers) > 0 && loss.Seen == judge.InNextPlan && e.wasInForceBeforeLaterWrites(loss) {
			e.readBack.Losses[i].Rivals, e.readBack.Losses[i].Recurs = writers, false
		} else {
			e.readBack.Losses[i].LaterWriters = writers
		}
	}
}

// writesByObject lists the apply calls of a run by the remote object that they wrote to.
type writesByObject struct {
	byID, byURLPath map[string][]*record.Call
	// hasURLPath holds the calls for which the HTTP traffic shows which object they wrote to.
	hasURLPath map[*record.Call]bool
}

func (e *FinishedRunAnalysis) indexWritesByObject() *writesByObject {
	writes := &writesByObject{byID: map[string][]*record.Call{}, byURLPath: map[string][]*record.Call{}, hasURLPath: map[*record.Call]bool{}}
	matcher := e.analyzeHTTPTraffic().matcher
	for _, call := range e.changes.Applied {
		if values, err := call.DecodeValues(); err == nil && compare.IDAttribute(values.Result) != "" {
			id := compare.IDAttribute(values.Result)
			writes.byID[id] = append(writes.byID[id], call)
		}
		if matcher == nil {
			continue
		}
		for _, urlPath := range matcher.URLPathsOfObject(true, call) {
			writes.byURLPath[urlPath] = append(writes.byURLPath[urlPath], call)
		}
		// A create is often sent to the path of a collection, and only the reads after it name the object.
		writes.hasURLPath[call] = len(matcher.URLPathsOfObject(false, call)) > 0
	}
	return writes
}

// laterWritersOfSameObject returns the apply calls that wrote to the remote object of a lost value, after the value's own
// resource was applied or planned. Two resources have the same object if their requests went to the same URL. Where the
// traffic does not show that, their ids decide.
func (e *FinishedRunAnalysis) laterWritersOfSameObject(writes *writesByObject, loss judge.LostConfiguredValue) (writers []*record.Call) {
	var urlPaths []string
	if matcher := e.analyzeHTTPTraffic().matcher; matcher != nil {
		urlPaths = matcher.URLPathsOfObject(false, loss.Call, loss.Reread)
	}
	for _, urlPath := range urlPaths {
		writers = append(writers, writes.byURLPath[urlPath]...)
	}
	if values, err := loss.Call.DecodeValues(); err == nil {
		id := compare.IDAttribute(values.Result)
		for _, other := range writes.byID[id] {
			if isDecidedByURL := len(urlPaths) > 0 && writes.hasURLPath[other]; !isDecidedByURL && equalIDImpliesSameRemoteObject(id, loss.Call.Type, other.Type) {
				writers = append(writers, other)
			}
		}
	}
	slices.SortFunc(writers, func(a, b *record.Call) int { return a.End.Compare(b.End) })
	return slices.DeleteFunc(slices.Compact(writers), func(other *record.Call) bool {
		isLater := loss.Call.RPC != protocol.Apply || other.End.After(loss.Call.Start)
		return other == loss.Call || !isLater || other.Instance != loss.Call.Instance
	})
}

// generatedID matches an id that says what kind of object it stands for, or that an API generated. A name such as "app"
// does not match, because a role, a bucket and a queue may all be called that.
var generatedID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[=:]|[[:xdigit:]]{8}|/.*/`) })

// equalIDImpliesSameRemoteObject reports whether two resources of the given types that share an id manage the same remote object. Any id
// will do if the types are the same, or related as aws_s3_bucket and aws_s3_bucket_acl are.
func equalIDImpliesSameRemoteObject(id, typeA, typeB string) bool {
	return strings.HasPrefix(typeA+"_", typeB+"_") || strings.HasPrefix(typeB+"_", typeA+"_") || generatedID().MatchString(id)
}

// wasInForceBeforeLaterWrites reports whether a value had taken effect when its own resource was done, so that something
// must have undone it afterwards. The API's responses decide that where they were seen. Otherwise the state that the
// provider returned does.
func (e *FinishedRunAnalysis) wasInForceBeforeLaterWrites(loss judge.LostConfiguredValue) bool {
	values, err := loss.Call.DecodeValues()
	if err != nil {
		return false
	}
	if tracer := e.analyzeHTTPTraffic().tracer; tracer != nil && loss.Call.RPC == protocol.Apply {
		if trace := tracer.TraceLostValue(loss.ValueToLookForInHTTPTraffic(values.Config)); trace.Overwritten || trace.LostBy != "" {
			return trace.Overwritten
		}
	}
	return !compare.EqualIgnoringUnknownAndEmpty(compare.ValueAtPath(values.Result, loss.Path), loss.Stored)
}
