package main

import (
	"fmt"
	"strings"
)

// scale measures tfwitness's own process while every resource is planned and read back. The state
// is written here: an engine saves the whole of it after each creation, which takes hours at 20,000.
func (b *bench) scale() error {
	fmt.Println("\n| Resources planned and read back | Wall time | tfwitness's processor time | tfwitness's peak memory |\n|---|---|---|---|")
	for _, count := range []int{2000, 20000} {
		p, err := b.newProject(fmt.Sprint("scale", count), random, fmt.Sprintf(randomStrings, count))
		if err != nil {
			return err
		}
		if err := p.setState(stateOf(count))(); err != nil {
			return err
		}
		want := fmt.Sprintf("%d untouched resources read back as written", count-1)
		u, err := p.expect(want, true, b.tfwitness, "--verify=all", "--verify-timeout=1h", "apply", "-auto-approve", "-var=changed=1")
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %.0f s | %.1f s | %.0f MB |\n", count, u.seconds, u.ownCPU, u.ownMB)
	}
	return nil
}

func stateOf(count int) []byte {
	instances := make([]string, count)
	for i := range instances {
		instances[i] = fmt.Sprintf(`{"index_key": %d, "schema_version": 2, "attributes": {"id": "%[2]s", "result": "%[2]s",
			"length": 16, "lower": true, "upper": true, "number": true, "numeric": true, "special": false,
			"min_lower": 0, "min_upper": 0, "min_numeric": 0, "min_special": 0}}`, i, fmt.Sprintf("%016d", i))
	}
	return fmt.Appendf(nil, `{"version": 4, "terraform_version": "1.11.5", "serial": 1, "lineage": "bench", "resources": [
		{"mode": "managed", "type": "random_string", "name": "many",
		 "provider": "provider[\"registry.opentofu.org/hashicorp/random\"]", "instances": [%s]}]}`, strings.Join(instances, ","))
}
