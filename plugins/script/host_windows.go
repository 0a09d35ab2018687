package script

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
)

// connect uses the child's standard input and output, the only pipes that it can
// inherit here. The wake-up channel, which carries no data, is a loopback socket.
func connect(cmd *exec.Cmd) (p *pipes, err error) {
	p = new(pipes)
	if p.Out, cmd.Stdin, err = p.open(false); err != nil {
		return nil, err
	}
	if p.In, cmd.Stdout, err = p.open(true); err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	wake := &wakeSocket{listener, sync.OnceValues(func() (net.Conn, error) {
		defer listener.Close()
		return listener.Accept()
	})}
	p.Wake, p.ours = wake, append(p.ours, wake)
	cmd.Args = append(cmd.Args, "0", "1", fmt.Sprint("port:", listener.Addr().(*net.TCPAddr).Port))
	return p, nil
}

type wakeSocket struct {
	listener net.Listener
	accept   func() (net.Conn, error)
}

func (w *wakeSocket) Write(data []byte) (int, error) {
	conn, err := w.accept()
	if err != nil {
		return 0, err
	}
	return conn.Write(data)
}

func (w *wakeSocket) Close() error {
	w.listener.Close()
	conn, err := w.accept()
	if err != nil {
		return err
	}
	return conn.Close()
}

func killTree(process *os.Process) {
	_ = process.Kill() // it may have ended by now
}
