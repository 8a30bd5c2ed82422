.PHONY: build demo test lint dist bench

build:
	go build -o tfwitness ./cmd/tfwitness

demo: build
	go run ./examples/demo

# Go's test cache cannot see into the programs that the tests build, hence -count=1.
test:
	go test -count=1 -timeout=18m -parallel=4 ./...

lint:
	go vet ./...
	lint=$$(go run ./internal/lab/which golangci-lint) && "$$lint" run

# DIST (the folder), VERSION and PLATFORMS (such as "linux/amd64 darwin/arm64") override the defaults.
dist:
	go run ./scripts/dist -out="$(DIST)" -version="$(VERSION)" -platforms="$(PLATFORMS)" $(DISTFLAGS)

# ONLY picks groups of rows, PAIRS is the runs for each, and VPC names a checkout of the vpc module. See docs/performance.md.
bench:
	go run ./scripts/bench -only="$(ONLY)" -pairs=$(or $(PAIRS),3) -vpc="$(VPC)"
