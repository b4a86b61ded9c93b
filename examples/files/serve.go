package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"time"

	"github.com/go-synchronized/synchronized"
	"github.com/go-synchronized/synchronized/debughttp"
)

const (
	deadline = 200 * time.Millisecond // how long a request waits for its locks
	maxFile  = 1 << 20
)

// A server puts a store on HTTP, with a fault planted in it for docs/observing.md to
// find: an upload is scanned while its path is locked.
type server struct {
	store
	scan time.Duration
}

// serve answers on a loopback port, where 0 stands for any that is free.
func serve(port int, scan time.Duration) error {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return err
	}
	fmt.Printf("files at http://%s/files/, locks at http://%[1]s/debug/locks\n", listener.Addr())
	return http.Serve(listener, newServer(scan))
}

func newServer(scan time.Duration) http.Handler {
	s := &server{scan: scan}
	s.paths.SetClass(synchronized.NewClass("paths", synchronized.ClassOptions{ShowKeys: true}))
	mux := http.NewServeMux()
	mux.Handle("GET /files/{path...}", handle(s.download))
	mux.Handle("PUT /files/{path...}", handle(s.upload))
	mux.Handle("/debug/locks", debughttp.Handler())
	return mux
}

func (s *server) download(ctx context.Context, path string, _ []byte) ([]byte, error) {
	return s.read(ctx, path)
}

func (s *server) upload(ctx context.Context, path string, data []byte) ([]byte, error) {
	return nil, s.locked(ctx, "upload", []string{path}, nil, func() error {
		time.Sleep(s.scan) // The fault. This belongs before the lock is taken.
		return s.write(context.WithoutCancel(ctx), path, data)
	})
}

// handle gives an operation its deadline, and turns its error into a status.
func handle(operation func(ctx context.Context, path string, body []byte) ([]byte, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxFile))
		if err == nil {
			ctx, cancel := context.WithTimeout(r.Context(), deadline)
			defer cancel()
			body, err = operation(ctx, r.PathValue("path"), body)
		}
		switch {
		case err == nil:
			w.Header().Set("Content-Type", "application/octet-stream")
			_, _ = w.Write(body) // An error means that the client has gone.
		case errors.Is(err, context.DeadlineExceeded):
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		case errors.Is(err, fs.ErrNotExist):
			http.Error(w, err.Error(), http.StatusNotFound)
		default:
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	}
}
