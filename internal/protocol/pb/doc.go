// Package pb holds the protocol's messages, generated from provider.proto.
package pb

//go:generate protoc --go_out=. --go_opt=paths=source_relative provider.proto
