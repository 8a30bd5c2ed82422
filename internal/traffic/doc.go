// Package traffic defines the record of one HTTP exchange, which is a provider's request and its API's response. The
// packages below it capture and analyse such exchanges:
//
//	profile    describes how each provider logs HTTP requests, and where its API puts warnings
//	tap        switches on a provider's HTTP logging, reads its log and copies it to the user's TF_LOG output
//	logformat  parses the formats in which providers log HTTP requests and responses
//	relay      is a local HTTP proxy that captures the requests of providers that do not log them
//	recorder   keeps the exchanges of a run, within a memory limit
//	body       parses JSON, XML and form bodies
//	match      works out which of Terraform's provider calls caused an exchange
//	warning    finds warnings in API responses, and prepares them for the report
//	trail      looks for a configured value in requests and responses, to tell where it was lost
package traffic
