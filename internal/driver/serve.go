package driver

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/dsh/dsh/core/agent"
	"github.com/dsh/dsh/core/launch"
	"github.com/dsh/dsh/core/session"
	"github.com/dsh/dsh/internal/rpc"
	"github.com/dsh/dsh/kernel"
)

// farewell is how long a client that has stopped reading can delay the exit.
const farewell = 1500 * time.Millisecond

// Server is one protocol on a connection.
type Server interface {
	// Methods lists what the client may ask.
	Methods() rpc.Methods
	// Close ends the sessions, telling the client for as long as ctx lasts.
	Close(ctx context.Context)
}

// Serve runs a server on standard input and output once the tree is ready, and
// ends the process when the client goes or the server calls quit.
func Serve(c *kernel.Context, help string, open func(conn *rpc.Conn, quit func()) Server) error {
	return launch.Run(c, func(ctx context.Context, run *launch.Launch, args []string) error {
		if launch.WantsHelp(args) {
			_, err := fmt.Fprint(run.Stdout, help)
			return err
		}
		if len(args) > 0 {
			return fmt.Errorf("unexpected argument %q; see --help", args[0])
		}
		// Otherwise a client that closes its end kills us before the logs are complete.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		ctx, quit := context.WithCancel(ctx)
		defer quit()
		conn := rpc.New(run.Stdin, run.Stdout)
		server := open(conn, quit)
		awaitAnswers := conn.Serve(ctx, server.Methods())
		ctx, stop := context.WithTimeout(context.Background(), farewell)
		defer stop()
		awaitAnswers(ctx)
		server.Close(ctx)
		conn.Close(ctx)
		return nil
	})
}

// Folder checks a working folder that a client names.
func Folder(path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", rpc.Invalid("cwd must be an absolute path, got %q", path)
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", rpc.Invalid("cwd %q is not a folder", path)
	}
	return filepath.Clean(path), nil
}

// Resume goes on with a stored session. A program gives whole ids, so none is completed.
func Resume(ctx context.Context, c *kernel.Context, id string, start agent.Start) (agent.Handle, error) {
	store, err := session.StoreOf(c)
	if err != nil {
		return agent.Handle{}, err
	}
	if has, err := store.Has(ctx, id); err != nil {
		return agent.Handle{}, err
	} else if !has {
		return agent.Handle{}, rpc.Invalid("no such session: %q", id)
	}
	return agent.Service.Get(c).Resume(ctx, c, agent.ResumeOptions{SessionID: id, Start: start})
}
