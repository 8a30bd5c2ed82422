// Package api is the service behind the demo provider. It keeps notifiers and jobs in memory, and
// has two habits that real services have: it fills in a default for what a request leaves out, and
// it accepts a request that it can only partly honour.
package api

import (
	"encoding/json"
	"net/http"
	"strings"
	"sync"
)

// Notifier sends alerts by mail.
type Notifier struct {
	Name string `json:"name"`
	SMTP SMTP   `json:"smtpConfig"`
}

// SMTP is a notifier's mail server. TLS is on unless a request says otherwise.
type SMTP struct {
	Host string `json:"host"`
	Port int    `json:"port"`
	TLS  *bool  `json:"tls,omitempty"`
}

// Job is a list of commands.
type Job struct {
	Name     string    `json:"name"`
	Commands []Command `json:"command"`
}

// Command runs a shell command or a plugin. Given both, the service keeps only the former.
type Command struct {
	Shell  string  `json:"shellCommand,omitempty"`
	Plugin *Plugin `json:"stepPlugin,omitempty"`
}

// Plugin is a step that the service runs itself.
type Plugin struct {
	Type string `json:"type"`
}

// New returns an empty service.
func New() http.Handler {
	mux := http.NewServeMux()
	serve(mux, "/v1/notifiers", func(notifier *Notifier) string {
		if notifier.SMTP.TLS == nil {
			notifier.SMTP.TLS = new(true)
		}
		// Host names are stored in lower case.
		notifier.SMTP.Host = strings.ToLower(notifier.SMTP.Host)
		return notifier.Name
	})
	serve(mux, "/v1/jobs", func(job *Job) string {
		for i, command := range job.Commands {
			if command.Shell != "" {
				job.Commands[i].Plugin = nil
			}
		}
		return job.Name
	})
	return mux
}

// serve adds POST, GET and DELETE handlers for one kind of object under path. admit adjusts an object before it is
// stored, and returns its name.
func serve[T any](mux *http.ServeMux, path string, admit func(*T) string) {
	var objects sync.Map
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		object := new(T)
		if err := json.NewDecoder(r.Body).Decode(object); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		objects.Store(admit(object), object)
		answer(w, object)
	})
	mux.HandleFunc("GET "+path+"/{name}", func(w http.ResponseWriter, r *http.Request) {
		object, found := objects.Load(r.PathValue("name"))
		if !found {
			http.NotFound(w, r)
			return
		}
		answer(w, object.(*T))
	})
	mux.HandleFunc("DELETE "+path+"/{name}", func(w http.ResponseWriter, r *http.Request) {
		objects.Delete(r.PathValue("name"))
		w.WriteHeader(http.StatusNoContent)
	})
}

func answer[T any](w http.ResponseWriter, object *T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(object) // It fails only when the client has gone.
}
