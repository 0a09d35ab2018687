package confine

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sys/unix"
)

// lastHolder is looked at first, as a browser makes all its connections from one process.
var lastHolder atomic.Int64

// PeerOf tells who connected from remote to local.
func PeerOf(local, remote netip.AddrPort) Peer {
	inode, found := socketInode(remote, local)
	if !found {
		return Unseen
	}
	if inode == 0 {
		return Confined
	}
	socket := fmt.Sprintf("socket:[%d]", inode)
	if peer := holding(int(lastHolder.Load()), socket); peer != Unseen {
		return peer
	}
	for _, pid := range slices.Backward(numbersIn("/proc")) {
		if peer := holding(pid, socket); peer != Unseen {
			lastHolder.Store(int64(pid))
			return peer
		}
	}
	return Unseen
}

func numbersIn(dir string) (numbers []int) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if n, err := strconv.Atoi(entry.Name()); err == nil {
			numbers = append(numbers, n)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// holding gives the standing of a process if it holds the socket.
func holding(pid int, socket string) Peer {
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	for _, fd := range numbersIn(dir) {
		if target, _ := os.Readlink(dir + strconv.Itoa(fd)); target == socket {
			return standing(pid)
		}
	}
	return Unseen
}

// standing looks among a process's ancestors for a helper that is the first
// process of a PID namespace below ours, which no command can leave.
func standing(pid int) Peer {
	for {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if err != nil {
			return Unseen
		}
		_, rest, _ := strings.Cut(string(status), "\nNSpid:")
		line, _, _ := strings.Cut(rest, "\n")
		ids := strings.Fields(line)
		if len(ids) < 2 {
			return Free
		}
		if ids[len(ids)-1] == "1" {
			// A helper that is ending has no command line.
			name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			if len(name) == 0 || string(name) == helperName+"\x00" {
				return Confined
			}
		}
		p, _ := readProcess(strconv.Itoa(pid))
		pid = p.parent
	}
}

// socketID is inet_diag_sockid of sock_diag(7).
type socketID struct {
	SourcePort, DestinationPort [2]byte
	Source, Destination         [16]byte
	Interface                   uint32
	Cookie                      uint64
}

// socketInode asks the kernel for one socket. /proc/net/tcp is slow, and skips rows while others change.
func socketInode(from, to netip.AddrPort) (inode uint32, found bool) {
	request := struct {
		Header                          unix.NlMsghdr
		Family, Protocol, Extensions, _ uint8
		States                          uint32
		ID                              socketID
	}{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, States: ^uint32(0), ID: socketID{Cookie: ^uint64(0)}}
	request.Header = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	if from.Addr().Unmap().Is4() {
		request.Family = unix.AF_INET
	}
	binary.BigEndian.PutUint16(request.ID.SourcePort[:], from.Port())
	binary.BigEndian.PutUint16(request.ID.DestinationPort[:], to.Port())
	copy(request.ID.Source[:], from.Addr().Unmap().AsSlice())
	copy(request.ID.Destination[:], to.Addr().Unmap().AsSlice())

	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return 0, false
	}
	kernel := os.NewFile(uintptr(fd), "sock_diag")
	defer kernel.Close()
	var reply struct {
		Header unix.NlMsghdr
		_      [4]uint8
		ID     socketID
		_      [4]uint32
		Inode  uint32
	}
	if binary.Write(kernel, binary.NativeEndian, request) != nil {
		return 0, false
	}
	raw := make([]byte, 1024)
	if _, err := kernel.Read(raw); err != nil {
		return 0, false
	}
	_, err = binary.Decode(raw, binary.NativeEndian, &reply)
	// Without such a connection, the answer is an error or a listener on that port.
	return reply.Inode, err == nil && reply.Header.Type == unix.SOCK_DIAG_BY_FAMILY && reply.ID.DestinationPort == request.ID.DestinationPort
}
