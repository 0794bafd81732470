package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"

	"drawbar/internal/sandbox"
	"drawbar/internal/selftest"
)

func (d *doctor) checkWalls() {
	if !d.check("the sandbox can be built", sandbox.Check()) {
		return
	}
	results, err := d.selfTest()
	if err != nil {
		d.check("self-test", err)
	}
	for _, result := range results {
		var err error
		if result.Failure != "" {
			err = errors.New(result.Failure)
		}
		d.check(result.Name, err)
	}
}

func (d *doctor) selfTest() ([]selftest.Result, error) {
	s, err := d.newStage("[network]\nother_hosts = \"block\"\n", map[string]string{".envrc": "true\n"})
	if err != nil {
		return nil, err
	}
	defer s.remove()
	bait := selftest.Bait{
		Socket: filepath.Join(s.home, "sock"), HomeFile: filepath.Join(s.home, "private"), StateDir: s.state,
		Protected: filepath.Join(s.project, ".envrc"), KeyName: "ANTHROPIC_API_KEY",
	}
	s.env = append(s.env, bait.KeyName+"="+selftest.Key)
	if err := s.write(bait.HomeFile, "private\n"); err != nil {
		return nil, err
	}
	socket, err := net.Listen("unix", bait.Socket)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	bait.Listener = listener.Addr().String()

	encoded, err := json.Marshal(bait)
	if err != nil {
		return nil, err
	}
	output, err := os.Create(filepath.Join(s.root, "output"))
	if err != nil {
		return nil, err
	}
	defer output.Close()
	s.stdout, s.stderr = output, output
	playErr := s.play("self-test", string(encoded))
	printed, err := os.ReadFile(output.Name())
	var results []selftest.Result
	if err = errors.Join(playErr, err); err == nil {
		err = json.Unmarshal(printed, &results)
	}
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, printed)
	}
	return results, nil
}
