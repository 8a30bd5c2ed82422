package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"github.com/tfwitness/tfwitness/internal/tf/eval/funcs"
	"github.com/tfwitness/tfwitness/internal/tf/eval/meter"
)

// result is what a site's expression came to. The value of a failed one is unknown, so that the
// failure is reported in one place.
type result struct {
	value   *Value
	state   State
	problem *hcl.Diagnostic
	limit   string
	// elements holds the value of each, count or the iterator for every instance.
	elements []*Value
}

// workPerEvaluation is how much more a new result costs than a remembered one.
const workPerEvaluation = 50

func (r *Run) site(site *Site, at place) *result {
	r.Work++
	r.steps++
	var few [8]*Value
	values := few[:0]
	for _, ref := range site.refs {
		values = append(values, r.resolve(site, ref, at))
	}
	if r.held > maxHeldPerRun {
		r.Limit = tooMuchHeld
		return givenUp(site, tooMuchHeld)
	}
	key := site.id
	for _, read := range site.reads {
		key = mix(key, values[read.ref].hashAt(read.attributes))
	}
	known, ok := r.results[key]
	if !ok {
		known = r.evaluate(site, values)
		r.makeRoom(known.value.size)
		r.results[key] = known
		r.Work += workPerEvaluation + known.value.size + r.meter.Work
		for _, value := range values {
			r.Work += value.size
		}
	}
	if known.value.size >= largeValue {
		r.held += known.value.size
	}
	if known.limit != "" {
		r.Limit = fmt.Sprintf("%s at %s:%d", known.limit, site.Range.Filename, site.Range.Start.Line)
	}
	return known
}

func (r *Run) contextFor(site *Site, values []*Value) *hcl.EvalContext {
	root := &namespace{}
	for i, ref := range site.refs {
		root.put(ref.names, values[i].Value)
	}
	context := r.context.NewChild()
	context.Functions, context.Variables = site.functions, root.entries()
	return context
}

// namespace is a name such as var or data, under which references are found.
type namespace struct {
	value cty.Value
	inner map[string]*namespace
}

func (n *namespace) put(names []string, value cty.Value) {
	for _, name := range names {
		if n.inner == nil {
			n.inner = map[string]*namespace{}
		}
		if n.inner[name] == nil {
			n.inner[name] = &namespace{}
		}
		n = n.inner[name]
	}
	n.value = value
}

func (n *namespace) entries() map[string]cty.Value {
	entries := make(map[string]cty.Value, len(n.inner))
	for name, inner := range n.inner {
		if entries[name] = inner.value; inner.value == cty.NilVal {
			entries[name] = cty.ObjectVal(inner.entries())
		}
	}
	return entries
}

func (r *Run) evaluate(site *Site, values []*Value) (outcome *result) {
	defer func() {
		// cty reports misuse by panicking. That is no evidence against the module.
		if recover() != nil {
			outcome = givenUp(site, "an expression could not be evaluated")
		}
	}()
	r.meter = meter.Meter{}
	if slices.ContainsFunc(values, (*Value).isTooLarge) {
		return givenUp(site, meter.ErrTooLarge.Error())
	}
	value, diags := site.metered.Value(r.contextFor(site, values))
	if r.meter.Err != nil {
		return givenUp(site, r.meter.Err.Error())
	}
	for _, diag := range diags {
		if diag.Severity != hcl.DiagError {
			continue
		}
		if strings.Contains(diag.Detail, "panic in function implementation") {
			return givenUp(site, "a function call could not be evaluated")
		}
		// The context would keep every value alive.
		return &result{value: unknown, state: Failed, problem: &hcl.Diagnostic{
			Severity: diag.Severity, Summary: diag.Summary, Detail: diag.Detail, Subject: diag.Subject,
		}}
	}
	if outcome = finish(site, value); outcome.value.isTooLarge() {
		return givenUp(site, meter.ErrTooLarge.Error())
	}
	return outcome
}

func givenUp(site *Site, why string) *result {
	outcome := finish(site, cty.DynamicVal)
	outcome.limit = why
	return outcome
}

func failed(site *Site, summary, format string, args ...any) *result {
	return &result{value: unknown, state: Failed, problem: &hcl.Diagnostic{
		Severity: hcl.DiagError, Summary: summary, Detail: fmt.Sprintf(format, args...), Subject: site.Expr.Range().Ptr(),
	}}
}

// finish does to a value what the engine does before using it in the site's role.
func finish(site *Site, value cty.Value) *result {
	var err error
	switch {
	case site.Role == Count:
		return expandCount(site, value)
	case site.Role == ForEach:
		return expandForEach(site, value)
	case site.Role == Enabled:
		return expandEnabled(site, value)
	case site.Role == DynamicBlock:
		return expandDynamic(site, value)
	case site.Role == Guard:
		if value, err = convert.Convert(value, cty.Bool); err != nil || value.IsNull() {
			return failed(site, "Invalid condition result", "A condition must be either true or false.")
		}
	case site.Receiver != nil:
		if value, err = Assign(site.Receiver, value); errors.Is(err, errNotNullable) {
			return failed(site, "Required variable not set", "The given value is not suitable for var.%s: %v.", site.Name, err)
		} else if err != nil {
			return failed(site, "Invalid value for input variable", "The given value is not suitable for var.%s: %v.", site.Name, err)
		}
	case site.Owner.Output != nil:
		if value, err = site.Owner.Output.Convert(value); err != nil {
			return failed(site, "Invalid output value", "The value expression does not match this output value's type constraint: %v.", err)
		}
	case site.Field != nil:
		if value, err = convert.Convert(value, constraint(site.Field)); err != nil {
			return failed(site, "Incorrect attribute value type", "Inappropriate value for attribute %q: %v.", site.Name, err)
		}
	}
	if site.Conceal {
		value = funcs.Conceal(value)
	}
	switch {
	case !value.IsKnown():
		return &result{value: NewValue(value), state: Unknown}
	case value.IsNull():
		return &result{value: NewValue(value), state: Absent}
	}
	return &result{value: NewValue(value), state: Present}
}
