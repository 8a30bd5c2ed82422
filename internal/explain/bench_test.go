package explain_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"

	"github.com/tfwitness/tfwitness/internal/explain"
)

// BenchmarkRead feeds real logs over and over, with new resource names each time, so that whatever
// is kept for each resource shows in the memory. Run one size at a time: the memory is the process's.
func BenchmarkRead(b *testing.B) {
	var round string
	for _, name := range []string{
		"kubernetes-clean.opentofu-1.11.5", "moto-clean.opentofu-1.11.5", "rundeck.opentofu-1.11.5", "vault-warning.opentofu-1.11.5",
		"kubernetes-warning.terraform-1.15.5", "kubernetes-warning.terraform-1.15.5-json",
	} {
		round += readLog(b, name)
	}
	for _, megabytes := range []int{100, 1000} {
		b.Run(fmt.Sprintf("%dMB", megabytes), func(b *testing.B) {
			rounds := megabytes * 1e6 / len(round)
			b.SetBytes(int64(rounds * len(round)))
			for b.Loop() {
				log, feed := io.Pipe()
				go func() {
					for i := range rounds {
						_, _ = io.WriteString(feed, strings.ReplaceAll(round, ", but we are", fmt.Sprintf("[%d], but we are", i)))
					}
					feed.Close()
				}()
				x := explain.New(explain.Options{})
				if err := x.AnalyzeLogFile("log", log); err != nil || len(x.Result().Findings) < rounds {
					b.Fatalf("%d findings in %d rounds: %v", len(x.Result().Findings), rounds, err)
				}
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys)/1e6, "MB-from-OS")
		})
	}
}
