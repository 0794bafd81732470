//go:build linux || darwin

package onnx

import "unsafe"

// The values of ONNXTensorElementDataType that classifiers use.
const (
	typeFloat32 = 1
	typeInt32   = 6
	typeInt64   = 7
)

// A port is an input or output, as the model declares it.
type port struct {
	name    string
	element int32
	shape   []int64  // -1 where the size is free
	symbols []string // the names of the free sizes
}

// ports lists a session's inputs or outputs, given the three functions for either.
func (c *calls) ports(session uintptr, getCount, getName, getType function) []port {
	var count uintptr
	c.do(getCount, session, uintptr(unsafe.Pointer(&count)))
	ports := make([]port, count)
	for i := range count {
		var name *byte
		c.do(getName, session, i, c.allocator, uintptr(unsafe.Pointer(&name)))
		ports[i].name = goString(name)
		c.do(allocatorFree, c.allocator, uintptr(unsafe.Pointer(name)))

		var typeInfo, tensorInfo uintptr
		c.do(getType, session, i, uintptr(unsafe.Pointer(&typeInfo)))
		c.do(castTypeInfoToTensorInfo, typeInfo, uintptr(unsafe.Pointer(&tensorInfo)))
		if tensorInfo != 0 {
			c.describe(&ports[i], tensorInfo)
		}
		c.release(releaseTypeInfo, typeInfo)
	}
	return ports
}

func (c *calls) describe(p *port, tensorInfo uintptr) {
	var rank uintptr
	c.do(getTensorElementType, tensorInfo, uintptr(unsafe.Pointer(&p.element)))
	c.do(getDimensionsCount, tensorInfo, uintptr(unsafe.Pointer(&rank)))
	if rank == 0 {
		return
	}
	p.shape = make([]int64, rank)
	symbols := make([]*byte, rank)
	c.do(getDimensions, tensorInfo, uintptr(unsafe.Pointer(&p.shape[0])), rank)
	c.do(getSymbolicDimensions, tensorInfo, uintptr(unsafe.Pointer(&symbols[0])), rank)
	for _, symbol := range symbols {
		p.symbols = append(p.symbols, goString(symbol))
	}
}

// newRow returns a tensor of one row, in the library's memory. The caller releases it.
func (c *calls) newRow(element int32, row []int32) uintptr {
	var (
		value uintptr
		data  unsafe.Pointer
		shape = [2]int64{1, int64(len(row))}
	)
	c.do(createTensorAsOrtValue, c.allocator, uintptr(unsafe.Pointer(&shape)), 2, uintptr(element), uintptr(unsafe.Pointer(&value)))
	c.do(getTensorMutableData, value, uintptr(unsafe.Pointer(&data)))
	switch {
	case c.err != nil:
	case element == typeInt32:
		copy(unsafe.Slice((*int32)(data), len(row)), row)
	default:
		wide := unsafe.Slice((*int64)(data), len(row))
		for i, n := range row {
			wide[i] = int64(n)
		}
	}
	return value
}

// floats returns a copy of a float32 tensor's elements.
func (c *calls) floats(value uintptr) []float32 {
	var (
		info, count uintptr
		data        *float32
	)
	c.do(getTensorTypeAndShape, value, uintptr(unsafe.Pointer(&info)))
	c.do(getTensorShapeElementCount, info, uintptr(unsafe.Pointer(&count)))
	c.release(releaseTensorTypeAndShapeInfo, info)
	c.do(getTensorMutableData, value, uintptr(unsafe.Pointer(&data)))
	if c.err != nil {
		return nil
	}
	return append([]float32(nil), unsafe.Slice(data, count)...)
}
