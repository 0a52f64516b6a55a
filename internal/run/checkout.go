package run

import "path/filepath"

// LockCheckout keeps any run from working in the store's checkout.
func (s *Store) LockCheckout() (unlock func() error, err error) {
	return acquire(filepath.Join(s.repo.GitDir, "murmur8.lock"), "another run is working in this checkout. See it with `murmur8 status`, and wait for it or abort it")
}
