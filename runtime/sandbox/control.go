//go:build linux || darwin

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"
)

// The supervisor sends one-byte messages on a socket pair. The controller
// sends nothing: its end closes when it dies, which the supervisor notices.
const (
	controlFD = 3
	// messageListener carries a listening socket from inside the network namespace.
	messageListener = 'L'
	// messageStarted says that confinement is complete, and any failure now is the command's.
	messageStarted = 'S'

	controlGrace = 2 * time.Second
)

// control is the controller's side of the socket pair.
type control struct {
	conn           *net.UnixConn
	supervisorEnd  *os.File
	started        chan bool
	stopForwarding context.CancelFunc
}

func openControl(ctx context.Context, services []service) (*control, error) {
	// The lock keeps a concurrent command from inheriting the pair.
	syscall.ForkLock.RLock()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(pair[0])
		syscall.CloseOnExec(pair[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	ours, theirs := os.NewFile(uintptr(pair[0]), "control"), os.NewFile(uintptr(pair[1]), "control")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, errors.Join(err, theirs.Close())
	}
	c := &control{conn: conn.(*net.UnixConn), supervisorEnd: theirs, started: make(chan bool, 1)}
	ctx, c.stopForwarding = context.WithCancel(ctx)
	go func() { c.started <- c.receive(ctx, services) }()
	return c, nil
}

// receive serves the listeners that arrive, and reports whether the command started.
func (c *control) receive(ctx context.Context, services []service) bool {
	message, rights := make([]byte, 1), make([]byte, syscall.CmsgSpace(4))
	for {
		n, rightsLength, _, _, err := c.conn.ReadMsgUnix(message, rights)
		if err != nil || n == 0 {
			return false
		}
		if message[0] == messageStarted {
			return true
		}
		listener, err := receivedListener(rights[:rightsLength])
		if err != nil {
			c.conn.Close() // This ends the command, which could not reach its service.
			return false
		}
		go forward(ctx, listener, services)
	}
}

func receivedListener(rights []byte) (net.Listener, error) {
	messages, err := syscall.ParseSocketControlMessage(rights)
	if err != nil || len(messages) != 1 {
		return nil, syscall.EBADMSG
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	if err != nil || len(descriptors) != 1 {
		return nil, syscall.EBADMSG
	}
	file := os.NewFile(uintptr(descriptors[0]), "listener")
	defer file.Close()
	return net.FileListener(file)
}

// finish closes the channel once the supervisor has ended, and reports whether the command started.
func (c *control) finish() bool {
	defer c.conn.Close()
	defer c.stopForwarding()
	c.supervisorEnd.Close()
	_ = c.conn.SetReadDeadline(time.Now().Add(controlGrace))
	return <-c.started
}

// sendListeners listens on each port inside the network namespace, and hands
// the sockets to the controller, which can reach the real services.
func sendListeners(ports []uint16) error {
	for _, port := range ports {
		err := sendListener(netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), port))
		if errors.Is(err, os.ErrPermission) {
			return fmt.Errorf("sandbox.services: %w: move the service to a port above 1023", err)
		}
		if err != nil {
			return fmt.Errorf("sandbox.services: %w", err)
		}
		_ = sendListener(netip.AddrPortFrom(netip.IPv6Loopback(), port)) // IPv6 may be turned off.
	}
	return nil
}

func sendListener(address netip.AddrPort) error {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(address))
	if err != nil {
		return err
	}
	defer listener.Close()
	raw, err := listener.SyscallConn()
	if err != nil {
		return err
	}
	var sendErr error
	err = raw.Control(func(fd uintptr) {
		sendErr = syscall.Sendmsg(controlFD, []byte{messageListener}, syscall.UnixRights(int(fd)), nil, 0)
	})
	return errors.Join(err, sendErr)
}

func sendStarted() error {
	_, err := syscall.Write(controlFD, []byte{messageStarted})
	return err
}

// awaitControllerEnd returns when the controller has closed its end or died.
func awaitControllerEnd() {
	for {
		if _, err := syscall.Read(controlFD, make([]byte, 1)); !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}
