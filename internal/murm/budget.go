package murm

import (
	"fmt"

	"murmur8/internal/history"
)

// Allowance implements flow.Batch.
func (s *scheduler) Allowance() (usd float64, refusal string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	budget, spent := s.Options.Budget, s.spent()
	if budget > 0 && spent >= budget && s.pause == "" {
		s.pause = fmt.Sprintf("The batch has spent %s of its budget of %s. To go on, resume with a larger --budget", history.Money(&spent), history.Money(&budget))
	}
	return max(0, budget-spent), s.pause
}

func (s *scheduler) spent() (usd float64) {
	for _, cost := range s.costs {
		usd += cost
	}
	return usd
}
