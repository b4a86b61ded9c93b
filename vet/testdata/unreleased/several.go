package unreleased

// Returns that keep one hold are one finding.
func (s *Server) Twice(first, second bool) {
	s.mu.Lock()
	if first {
		return // want `returns with s.mu still held`
	}
	if second {
		return
	}
	s.mu.Unlock()
}
