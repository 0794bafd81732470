package body

// A cursor reads what is kept, and then the source.
type cursor struct {
	spool  *Spool
	offset int64
	keep   bool
}

func (c *cursor) Read(p []byte) (int, error) {
	s := c.spool
	for {
		if n, ok, err := c.readKept(p); ok {
			return n, err
		}
		if !c.keep {
			return c.readSource(p)
		}
		if err := s.pull(c.offset); err != nil {
			return 0, err
		}
	}
}

// readKept reports false if the next bytes are still in the source.
func (c *cursor) readKept(p []byte) (n int, ok bool, err error) {
	s := c.spool
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.busy != nil {
		return 0, true, s.busy
	}
	if c.offset >= s.kept.size {
		return 0, s.end != nil, s.end
	}
	n, err = s.kept.readAt(p, c.offset)
	c.offset += int64(n)
	return n, true, err
}

func (c *cursor) readSource(p []byte) (int, error) {
	c.spool.pulling.Lock()
	defer c.spool.pulling.Unlock()
	// A last read-ahead may have finished while we waited for the lock.
	if n, ok, err := c.readKept(p); ok {
		return n, err
	}
	return c.spool.source.Read(p)
}
