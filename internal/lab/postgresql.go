package lab

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
)

// StartPostgreSQL starts a PostgreSQL server, with its files in dir. The returned server's URL is only host:port,
// without a scheme. The superuser is called "lab", and its password is the constant Token.
func StartPostgreSQL(dir string) (*TestServer, error) {
	return startServer(PostgreSQL, dir, func(s *TestServer, postgres string, ports []string) error {
		s.URL = "127.0.0.1:" + ports[0]
		if err := s.writeFile("password", Token); err != nil {
			return err
		}
		bin := filepath.Dir(postgres)
		initdb := commandAsNonRootUser(filepath.Join(bin, "initdb"),
			"--pgdata=data", "--username=lab", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-locale", "--no-sync")
		setUp := exec.Command(initdb[0], initdb[1:]...)
		setUp.Dir = dir
		if output, err := setUp.CombinedOutput(); err != nil {
			return fmt.Errorf("initdb failed: %w\n%s", err, output)
		}
		isReady := func() bool {
			return exec.Command(filepath.Join(bin, "pg_isready"), "--host=127.0.0.1", "--port="+ports[0], "--username=lab", "--dbname=postgres").Run() == nil
		}
		server := commandAsNonRootUser(postgres, "-D", "data", "-h", "127.0.0.1", "-p", ports[0], "-k", "", "-c", "fsync=off")
		// Have the server stopped with SIGQUIT, because SIGKILL would leave PostgreSQL's child processes and
		// shared memory behind.
		return s.startProcessAndAwaitReady(isReady, syscall.SIGQUIT, server[0], server[1:]...)
	})
}

// commandAsNonRootUser adapts the command line of a program that refuses to run as root, such as PostgreSQL. If we are
// root, the program runs as nobody in a user namespace, where it can still reach root's files.
func commandAsNonRootUser(command ...string) []string {
	if os.Geteuid() != 0 {
		return command
	}
	return slices.Concat([]string{"unshare", "--map-user=nobody"}, command)
}
