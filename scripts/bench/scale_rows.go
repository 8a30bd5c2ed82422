package main

import (
	"fmt"
	"strings"
)

// blockSize keeps each count small, as the engine's time grows with the square of one.
const blockSize = 100

// scale measures tfwitness's own process while every resource is planned and read back. The state
// is written here, because an engine saves the whole of it after each creation.
func (b *bench) scale() error {
	fmt.Println("\n| Resources planned and read back | Wall time | tfwitness's processor time | tfwitness's peak memory |\n|---|---|---|---|")
	for _, count := range []int{2000, 20000} {
		source, state := estate(count / blockSize)
		p, err := b.newProject(fmt.Sprint("scale", count), random, source)
		if err != nil {
			return err
		}
		if err := p.setState(state)(); err != nil {
			return err
		}
		want := fmt.Sprintf("%d untouched resources read back as written", count)
		u, err := p.expect(want, sampleOwn, b.tfwitness, "--verify=all", "--verify-timeout=1h", "apply", "-auto-approve")
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %.0f s | %.1f s | %.0f MB |\n", count, u.seconds, u.ownCPU, u.ownMB)
	}
	return nil
}

// estate returns a configuration and a state that lacks only one of its resources.
func estate(blocks int) (source string, state []byte) {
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
	return text.String(), fmt.Appendf(nil, `{"version": 4, "terraform_version": "1.11.5", "serial": 1, "lineage": "bench", "resources": [%s]}`, strings.Join(resources, ","))
}
