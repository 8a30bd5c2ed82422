package cli

import (
	"bufio"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"github.com/tfwitness/tfwitness/internal/base/phrase"
	"github.com/tfwitness/tfwitness/internal/finding"
	"github.com/tfwitness/tfwitness/internal/finding/report"
	"github.com/tfwitness/tfwitness/internal/probe"
)

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

var errProbeCancelled = errors.New("the probe was cancelled, and nothing was created")

// askUserToApprove prints the objects that the probe command is about to create and destroy. It then waits for the user to
// type "yes", unless -auto-approve was given or the user has approved the same servers for an earlier example.
func (p *rootModuleProber) askUserToApprove(ctx context.Context, actions []probe.ObjectsToCreateAndDestroy) error {
	a := p.app
	var unapproved [][sha256.Size]byte
	var text strings.Builder
	for _, intent := range actions {
		if !slices.Contains(p.approved, intent.Target) {
			unapproved = append(unapproved, intent.Target)
		}
		fmt.Fprintf(
			&text,
			"Through provider %s (%s %s, %s):\n",
			intent.Name,
			intent.Source,
			intent.Version,
			cmp.Or(intent.BlockPosition, "configured by its environment"),
		)
		if len(intent.Settings) > 0 {
			fmt.Fprintf(&text, "  with %s\n", strings.Join(intent.Settings, ", "))
		}
		writeProbeObjectList(&text, "destroy these objects, left by an earlier probe", intent.Left)
		writeProbeObjectList(&text, "create these objects because the probed ones need them, and then destroy them", intent.Needed)
		writeProbeObjectList(&text, "create, change and destroy these throw-away objects, many times", intent.Probed)
	}
	text.WriteString("\nThese are real writes.\n")
	if slices.ContainsFunc(actions, func(intent probe.ObjectsToCreateAndDestroy) bool { return intent.HasCopyInCopy }) {
		text.WriteString("Some of these objects are created inside another one of them. If the API refuses the random name of such an object,\n" +
			"it gets the name from your configuration instead.\n")
	}
	_, _ = io.WriteString(a.stderr, report.EscapeControlCharacters(text.String()))
	if p.flags.autoApprove || len(unapproved) == 0 {
		return nil
	}
	if p.flags.recursive {
		_, _ = io.WriteString(a.stderr, "Your answer also holds for the further examples that use the same servers and credentials.\n")
	}
	_, _ = io.WriteString(a.stderr, "\nIs this a sandbox account? Only 'yes' will be accepted: ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n')
		answer <- strings.TrimSpace(line)
	}()
	select {
	case given := <-answer:
		if given == "yes" {
			p.approved = append(p.approved, unapproved...)
			return nil
		}
	case <-ctx.Done():
	}
	return errProbeCancelled
}

func writeProbeObjectList(text *strings.Builder, action string, objects []probe.RemoteObjectSummary) {
	if len(objects) > 0 {
		fmt.Fprintf(text, "  %s:\n", action)
	}
	for _, object := range objects {
		fmt.Fprintf(text, "    %s (%s)\n", object.Address, object.Description)
	}
}

// probeLogInterval is how often the probe command prints its progress when standard error is not a terminal.
const probeLogInterval = 30 * time.Second

func describeProbeProgress(progress probe.Progress) string {
	return fmt.Sprintf("reached %d of %d arguments in %s", progress.Settled, progress.Arguments, phrase.CountWithNoun(progress.Steps, "step"))
}

func printProbeCoverageTable(w io.Writer, rows []probe.ResourceTypeCoverageRow) {
	if len(rows) == 0 {
		return
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "\nType\tArguments\tTried\tFaulty\tNot tried")
	for _, row := range rows {
		var reasons []string
		for _, reason := range slices.Sorted(maps.Keys(row.NotTried)) {
			reasons = append(reasons, fmt.Sprintf("%s: %d", reason, row.NotTried[reason]))
		}
		untried := cmp.Or(strings.Join(reasons, ", "), "0")
		if row.IsCutShort {
			untried += " (the budget ran out before every edit was tried)"
		}
		_, _ = fmt.Fprintf(
			table,
			"%s\t%d\t%d\t%d\t%s\n",
			report.EscapeControlCharacters(row.Type),
			row.Arguments,
			row.Tried,
			row.Faulty,
			untried,
		)
	}
	_ = table.Flush()
}

// printUndestroyedObjects lists the objects that the probe command created but could not destroy. It never shortens the
// list, because somebody has to remove each object by hand.
func printUndestroyedObjects(w io.Writer, undestroyed []finding.Unverified) {
	if len(undestroyed) > 0 {
		_, _ = fmt.Fprintln(w, "\nNot removed:")
	}
	for _, entry := range undestroyed {
		_, _ = fmt.Fprintln(w, report.EscapeControlCharacters("  "+entry.Address+": "+entry.Reason))
	}
}
