package insights

// Stats are the totals and averages of all runs.
type Stats struct {
	Runs               int          `json:"runs"`
	Success            int          `json:"success"`
	Failed             int          `json:"failed"`
	Paused             int          `json:"paused"`
	SuccessRate        float64      `json:"successRate"`
	AvgDurationMs      float64      `json:"avgDurationMs"`
	Stages             []StageStats `json:"stages"`
	MostCommonFailures []string     `json:"mostCommonFailures"`
	MostFailures       int          `json:"-"`
	Cost               *CostStats   `json:"cost"`
}

// StageStats are one analysed stage's figures.
type StageStats struct {
	Stage         string  `json:"stage"`
	AvgDurationMs float64 `json:"avgDurationMs"`
	Failures      int     `json:"failures"`
}

// CostStats cover the runs whose cost is known.
type CostStats struct {
	Runs               int     `json:"runs"`
	Average            float64 `json:"average"`
	Total              float64 `json:"total"`
	MostExpensiveStage string  `json:"mostExpensiveStage,omitempty"`
	StageTotal         float64 `json:"mostExpensiveStageTotal,omitempty"`
}

// Summarise works out the statistics.
func Summarise(runs []Run) Stats {
	s := Stats{
		Runs:          len(runs),
		Success:       count(runs, (*Run).succeeded),
		Failed:        count(runs, (*Run).failed),
		Paused:        count(runs, func(r *Run) bool { return r.status == "paused" }),
		AvgDurationMs: round(meanMs(runs, (*Run).succeeded, totalMs), 0),
		Cost:          summariseCost(runs),
	}
	s.SuccessRate = round(percent(s.Success, s.Runs), 0)
	failures := failuresByStage(runs)
	for i, stage := range stages {
		s.Stages = append(s.Stages, StageStats{stage, round(meanMs(runs, anyRun, stageMs(i)), 0), int(failures.Of[stage])})
	}
	worst, most := failures.topStages()
	s.MostCommonFailures, s.MostFailures = worst, int(most)
	return s
}

func summariseCost(runs []Run) *CostStats {
	var c CostStats
	var byStage Tally
	for r := range each(runs, func(r *Run) bool { return r.cost != nil }) {
		c.Runs++
		c.Total += *r.cost
		for i, stage := range stages {
			byStage.add(stage, r.stageCost[i])
		}
	}
	if c.Runs == 0 {
		return nil
	}
	c.Average, c.Total = round(c.Total/float64(c.Runs), 3), round(c.Total, 3)
	if dearest, total := byStage.topStages(); total > 0 {
		c.MostExpensiveStage, c.StageTotal = dearest[0], round(total, 3)
	}
	return &c
}
