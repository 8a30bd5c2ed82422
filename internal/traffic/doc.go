// Package traffic holds the record of one HTTP exchange between a provider and its API. The
// packages below it capture exchanges, match them to calls and read what they say:
//
//	profile    what is known of each provider and API, as data
//	tap        a provider's output: its switches, its exchanges and the user's log
//	logformat  the formats in which providers log exchanges
//	relay      a stand-in endpoint, for providers that log nothing
//	recorder   keeps a run's exchanges within a memory budget
//	body       parses JSON, XML and form bodies
//	match      tells which call an exchange was made for
//	warning    finds the warnings of APIs, and words them
//	trail      follows a written value to the API and back
package traffic
