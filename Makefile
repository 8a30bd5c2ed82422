.PHONY: build demo test test-short differential lint dist bench

build:
	go build -o tfwitness ./cmd/tfwitness

demo: build
	go run ./examples/demo

# Go's test cache cannot see into the programs that the tests build, hence -count=1.
test:
	go test -count=1 -timeout=22m -parallel=4 ./...

# Only the tests that need no engine, provider or server. RACE=1 adds the race detector.
test-short:
	go test -short $(if $(RACE),-race) ./...

# Runs SEEDS generated setups bare and watched, where `make test` runs a few.
differential:
	go test -count=1 -timeout=0 -parallel=3 ./e2e/differential -seeds=$(or $(SEEDS),300)

lint:
	go vet ./...
	lint=$$(go run ./internal/lab/which golangci-lint) && "$$lint" run

# DIST (the folder), VERSION and PLATFORMS (such as "linux/amd64 darwin/arm64") override the defaults.
dist:
	go run ./scripts/dist -out="$(DIST)" -version="$(VERSION)" -platforms="$(PLATFORMS)" $(DISTFLAGS)

# ONLY picks groups of rows, PAIRS is the runs for each, and VPC names a checkout of the vpc module. See docs/measurements.md.
bench:
	go run ./scripts/bench -only="$(ONLY)" -pairs=$(or $(PAIRS),3) -vpc="$(VPC)"
