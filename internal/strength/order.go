package strength

import (
	"maps"
	"path"
	"slices"
	"strings"

	"murmur8/internal/proof"
)

// A mutant is the mutations of one run, in the order of their files and lines.
type mutant []mutation

// An order hands out mutants, those first that are likeliest to fail the unseen tests.
type order struct {
	packs   []mutant
	singles []mutation
	turn    int
	aims    map[string]map[string]bool // the words of each test, by id
	rarity  map[string]int             // in how many mutations a word is
	visits  map[string]int             // how often a block has been broken, so that a long table does not take every turn
}

func newOrder(mutations []mutation, tests map[string]string, unseen []proof.Claim) *order {
	o := &order{singles: mutations, aims: map[string]map[string]bool{}, rarity: map[string]int{}, visits: map[string]int{}}
	for _, k := range []kind{value, condition} {
		var pack mutant
		for _, m := range mutations {
			if m.kind == k && (len(pack) == 0 || pack[len(pack)-1].line != m.line) {
				pack = append(pack, m)
			}
		}
		o.addPacks(pack)
	}
	for _, m := range mutations {
		for _, word := range m.line.words {
			o.rarity[word]++
		}
	}
	for _, c := range unseen {
		own := maps.Clone(tests)
		maps.DeleteFunc(own, func(file, _ string) bool { return !slices.Contains(c.Files, file) })
		// A runner's name for a test starts with its groups, which are on other lines of the source.
		mark := patterns().groups.ReplaceAllString(c.ID, "")
		cases, _ := proof.Cases(own, []string{mark})
		o.aims[c.ID] = map[string]bool{}
		for _, word := range patterns().word.FindAllString(cases[mark], -1) {
			o.aims[c.ID][word] = true
		}
	}
	return o
}

func (o *order) addPacks(packs ...mutant) {
	o.packs = append(o.packs, slices.DeleteFunc(packs, func(pack mutant) bool { return len(pack) < 2 })...)
}

// split gives the halves of a pack that broke too much a turn of their own.
func (o *order) split(pack mutant) { o.addPacks(pack[:len(pack)/2], pack[len(pack)/2:]) }

// next returns nil when nothing is left that could tell more.
func (o *order) next(unseen []proof.Claim) mutant {
	if len(unseen) == 0 {
		o.packs = nil // they cannot say which line was noticed
		o.singles = slices.DeleteFunc(o.singles, func(m mutation) bool { return m.line.isNoticed || m.kind == crash })
	}
	if o.turn++; len(o.packs) > 0 && (o.turn <= 2 || o.turn%2 == 0 || len(o.singles) == 0) {
		pack := o.packs[0]
		o.packs = o.packs[1:]
		return pack
	}
	if len(o.singles) == 0 {
		return nil
	}
	best, bestScore := 0, 0.0
	for i, m := range o.singles {
		score := 0.01
		if len(unseen) > 0 {
			score += o.nearness(m.line, unseen[o.turn/2%len(unseen)])
		}
		if m.kind == crash {
			score /= 10
		}
		if score /= float64(2 + 4*m.line.tried + o.visits[m.line.block]); score > bestScore {
			best, bestScore = i, score
		}
	}
	m := o.singles[best]
	o.singles = slices.Delete(o.singles, best, best+1)
	m.line.tried++
	o.visits[m.line.block]++
	return mutant{m}
}

// nearness guesses whether a test runs a line: they share rare names, or a folder or file name.
func (o *order) nearness(l *line, test proof.Claim) (score float64) {
	for _, word := range l.words {
		if o.aims[test.ID][word] {
			score += 1 / float64(o.rarity[word])
		}
	}
	stem, _, _ := strings.Cut(path.Base(l.file), ".")
	if slices.ContainsFunc(test.Files, func(file string) bool {
		return path.Dir(file) == path.Dir(l.file) || strings.Contains(path.Base(file), stem)
	}) {
		score = 2*score + 0.05
	}
	return score
}
