// Package traffic holds the record of one HTTP exchange between a provider and its API. The
// packages below it capture exchanges, match them to calls and read what they say.
//
// They may import base, tf, provider and finding, but not watch, explain or cli.
package traffic
