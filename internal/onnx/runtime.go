//go:build linux || darwin

// Package onnx runs sequence classifiers through ONNX Runtime's C API, without cgo.
//
// Linking it makes a program dynamic, and a fault in the library ends the process,
// so only the model worker imports it. Nothing here is safe for concurrent use, and
// what is loaded stays until the process ends. Start with [Load].
package onnx

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// apiVersion is that of ONNX Runtime 1.17. Later releases only append to its table.
const apiVersion = 17

// A function is a position in struct OrtApi, from onnxruntime_c_api.h.
type function int

const (
	getErrorMessage                       function = 2
	createEnv                             function = 3
	disableTelemetryEvents                function = 6
	createSession                         function = 7
	run                                   function = 9
	createSessionOptions                  function = 10
	disableMemPattern                     function = 17
	setIntraOpNumThreads                  function = 24
	sessionGetInputCount                  function = 30
	sessionGetOutputCount                 function = 31
	sessionGetInputTypeInfo               function = 33
	sessionGetOutputTypeInfo              function = 34
	sessionGetInputName                   function = 36
	sessionGetOutputName                  function = 37
	createTensorAsOrtValue                function = 48
	getTensorMutableData                  function = 51
	castTypeInfoToTensorInfo              function = 55
	getTensorElementType                  function = 60
	getDimensionsCount                    function = 61
	getDimensions                         function = 62
	getSymbolicDimensions                 function = 63
	getTensorShapeElementCount            function = 64
	getTensorTypeAndShape                 function = 65
	allocatorFree                         function = 76
	getAllocatorWithDefaultOptions        function = 78
	releaseStatus                         function = 93
	releaseSession                        function = 95
	releaseValue                          function = 96
	releaseTypeInfo                       function = 98
	releaseTensorTypeAndShapeInfo         function = 99
	releaseSessionOptions                 function = 100
	addFreeDimensionOverrideByName        function = 124
	sessionOptionsAppendExecutionProvider function = 216
)

// logFatal keeps the library quiet: errors reach us as statuses.
const logFatal = 4

type (
	apiTable [sessionOptionsAppendExecutionProvider + 1]uintptr
	apiBase  struct{ getAPI uintptr } // the first field of struct OrtApiBase
)

// A Runtime is the loaded library.
type Runtime struct {
	api            *apiTable
	env, allocator uintptr
	errorMessage   func(status uintptr) string
}

// Load opens the shared library at path, with its telemetry off.
func Load(path string) (*Runtime, error) {
	// The uploader can start with the environment, before any call could stop it.
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return nil, err
	}
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("load ONNX Runtime: %w", err)
	}
	entry, err := purego.Dlsym(library, "OrtGetApiBase")
	if err != nil {
		return nil, fmt.Errorf("load %q: it is not ONNX Runtime: %w", path, err)
	}
	var (
		getBase func() *apiBase
		getAPI  func(version uint32) *apiTable
	)
	purego.RegisterFunc(&getBase, entry)
	purego.RegisterFunc(&getAPI, getBase().getAPI)
	r := &Runtime{api: getAPI(apiVersion)}
	if r.api == nil {
		return nil, fmt.Errorf("load %q: it is older than ONNX Runtime 1.%d", path, apiVersion)
	}
	purego.RegisterFunc(&r.errorMessage, r.api[getErrorMessage])

	c := r.calls()
	c.do(createEnv, logFatal, uintptr(unsafe.Pointer(cString("drawbar"))), uintptr(unsafe.Pointer(&r.env)))
	c.do(disableTelemetryEvents, r.env)
	c.do(getAllocatorWithDefaultOptions, uintptr(unsafe.Pointer(&r.allocator)))
	if c.err != nil {
		return nil, fmt.Errorf("start ONNX Runtime: %w", c.err)
	}
	return r, nil
}

// calls makes a series of calls, and skips the rest after the first that fails.
type calls struct {
	*Runtime
	err error
}

func (r *Runtime) calls() *calls { return &calls{Runtime: r} }

// do calls a function that returns a status. The directive keeps Go memory alive
// and in place, provided that its address is converted in the argument list itself.
//
//go:uintptrescapes
func (c *calls) do(f function, args ...uintptr) {
	if c.err != nil {
		return
	}
	if status, _, _ := purego.SyscallN(c.api[f], args...); status != 0 {
		c.err = errors.New(strings.TrimSpace(c.errorMessage(status)))
		c.release(releaseStatus, status)
	}
}

func (r *Runtime) release(f function, object uintptr) {
	if object != 0 {
		purego.SyscallN(r.api[f], object)
	}
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func goString(s *byte) string { return unix.BytePtrToString(s) }
