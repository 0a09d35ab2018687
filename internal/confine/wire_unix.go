//go:build unix

package confine

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// What a message asks or reports. A request's reply carries its id.
const (
	opSetup  = iota // lists: writable, sockets; n: setup flags
	opSpawn         // lists: see spawnLists; n: spawn flags
	opSignal        // n: process id << 8 | signal
	opBusy          // the reply's n is 1 if any descendant is alive
	opRevoke        // lists: the ids of spawns whose wills are void
	opReply         // lists: an error's text, if there was one
	opExited        // id: that of the spawn; n: wait status
)

// Setup flags.
const (
	setupLandlock = 1 << iota
	setupNamespaces
	setupOffline
)

// spawnTerminal is a spawn flag; bits 0 to 2 say which files come with the request.
const spawnTerminal = 1 << 3

// exitedBeforeOthers is set in a wait status if the helper has descendants left.
const exitedBeforeOthers = 1 << 31

// A message travels between us and a helper. It is not JSON because paths and
// environments are bytes, and because the helper should touch little code.
type message struct {
	op, id, n uint32
	lists     [][]string
	fds       []int
}

func (m *message) encode() []byte {
	put := binary.LittleEndian.AppendUint32
	b := put(put(put(make([]byte, 4, 4096), m.op), m.id), m.n)
	for _, list := range m.lists {
		b = put(b, uint32(len(list)))
		for _, s := range list {
			b = append(put(b, uint32(len(s))), s...)
		}
	}
	binary.LittleEndian.PutUint32(b, uint32(len(b)-4))
	return b
}

// decode trusts its input: both ends of the socket are this very binary.
func (m *message) decode(b []byte) {
	text, at := string(b), uint32(0)
	next := func() uint32 {
		at += 4
		return binary.LittleEndian.Uint32(b[at-4:])
	}
	m.op, m.id, m.n = next(), next(), next()
	for int(at) < len(b) {
		list := make([]string, next())
		for i := range list {
			size := next()
			list[i] = text[at : at+size]
			at += size
		}
		m.lists = append(m.lists, list)
	}
}

// A wire is one end of the socket. Any goroutine may send; one receives.
type wire struct {
	file    *os.File
	sending sync.Mutex
}

func (w *wire) send(m message) error {
	data := m.encode()
	w.sending.Lock()
	defer w.sending.Unlock()
	if len(m.fds) > 0 {
		raw, err := w.file.SyscallConn()
		if err != nil {
			return err
		}
		var sent int
		var sendErr error
		err = raw.Write(func(fd uintptr) bool {
			for sendErr = unix.EINTR; errors.Is(sendErr, unix.EINTR); {
				sent, sendErr = unix.SendmsgN(int(fd), data, unix.UnixRights(m.fds...), nil, 0)
			}
			return !errors.Is(sendErr, unix.EAGAIN)
		})
		if err = errors.Join(err, sendErr); err != nil || sent == len(data) {
			return err
		}
		data = data[sent:]
	}
	_, err := w.file.Write(data)
	return err
}

// receive reads a message whose first bytes, with which any descriptors
// arrive, are already in head.
func (w *wire) receive(head []byte) (m message, err error) {
	var size [4]byte
	if _, err = io.ReadFull(w.file, size[copy(size[:], head):]); err != nil {
		return m, err
	}
	body := make([]byte, binary.LittleEndian.Uint32(size[:]))
	if _, err = io.ReadFull(w.file, body); err == nil {
		m.decode(body)
	}
	return m, err
}

// spawnLists names the lists of a spawn request, in their order on the wire.
func spawnLists(c *Command, place *[]string) []*[]string {
	g := &c.Guards
	return []*[]string{place, &c.Argv, &c.Env, &g.Hidden, &g.ReadOnly, &g.Pinned, &g.Veiled, &g.Shown, &c.Will}
}
