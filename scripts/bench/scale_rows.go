package main

import (
	"fmt"
	"strings"
)

// blockSize is the count of each generated resource block. It is small because the engine's time grows with the
// square of a block's count.
const blockSize = 100

// benchScale measures tfwitness's own time and memory while thousands of resources are planned and read back. It
// generates the state, because creating that many resources with an engine would be too slow.
func (b *bench) benchScale() error {
	fmt.Println("\n| Resources planned and read back | Wall time | tfwitness's processor time | tfwitness's peak memory |\n|---|---|---|---|")
	for _, count := range []int{2000, 20000} {
		p, err := b.newWithState("scale", count, 16)
		if err != nil {
			return err
		}
		want := fmt.Sprintf("%d untouched resources read back as written", count)
		u, err := p.runExpecting(want, sampleOwn, b.tfwitness, "--verify=all", "--verify-timeout=1h", "apply", "-auto-approve")
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %.0f s | %.1f s | %.0f MB |\n", count, u.seconds, u.ownCPU, u.ownMB)
	}
	return nil
}

// largeConfigAndState returns a configuration with that many blocks of blockSize resources, plus one new resource,
// and a state that has all but the new one.
func largeConfigAndState(blocks int) (source string, state []byte) {
	var text strings.Builder
	text.WriteString("resource \"random_string\" \"new\" { length = 16 }\n")
	resources := make([]string, blocks)
	for block := range blocks {
		fmt.Fprintf(&text, "resource \"random_string\" \"b%d\" {\n  count = %d\n  length = 16\n}\n", block, blockSize)
		instances := make([]string, blockSize)
		for i := range instances {
			instances[i] = fmt.Sprintf(`{"index_key": %d, "schema_version": 2, "attributes": {"id": %[2]q, "result": %[2]q,
				"length": 16, "lower": true, "upper": true, "number": true, "numeric": true, "special": true,
				"min_lower": 0, "min_upper": 0, "min_numeric": 0, "min_special": 0}}`, i, fmt.Sprintf("%08d%08d", block, i))
		}
		resources[block] = fmt.Sprintf(`{"mode": "managed", "type": "random_string", "name": "b%d",
			"provider": "provider[\"registry.opentofu.org/hashicorp/random\"]", "instances": [%s]}`, block, strings.Join(instances, ","))
	}
	return text.String(), fmt.Appendf(
		nil,
		`{"version": 4, "terraform_version": "1.11.5", "serial": 1, "lineage": "bench", "resources": [%s]}`,
		strings.Join(resources, ","),
	)
}
