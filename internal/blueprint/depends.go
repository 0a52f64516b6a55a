package blueprint

import (
	"slices"
	"strings"

	"murmur8/internal/lists"
)

const dependsPhrase = `(?:depend(?:s|ing|ent|ency|encies)?|buil(?:ds?|t|ding)|rel(?:y|ies|ying)) (?:\w+ly |only )?(?:on|upon)|requires?|needs|blocked (?:by|on)|prerequisites?|dependenc(?:y|ies) ?:`

var (
	dependsKey  = pattern(`(?im)^["']?depends[-_]?on["']?[ \t]*:(.*(?:\n(?:[-\]# \t].*)?$)*)`)
	yamlComment = pattern(`(?m)(?:^|\s)#.*`)
	slugWord    = pattern(`[\pL\pM\pN]+(?:[-_.][\pL\pM\pN]+)*`)
	sentenceEnd = pattern(`[.!?;](?:\s|$)`)
	newSentence = pattern(`^\p{Lu}`)
	declares    = pattern(`(?i)(?:^|[^\w-])(` + dependsPhrase + `)(?:[^\w-]|$)`)
	denied      = pattern(`(?i)(?:\b(?:not|cannot|never|no|nothing|none|neither|nor|without)|n['’]t)(?: (?:\w+ly|yet|longer|be|have|has|an?|hard|direct|other|else|here|features?|does|it|this))* ?$`)
	// notNeeded starts the part of a sentence that no longer lists what is needed.
	notNeeded = pattern(`(?i)^\W*(?:this|it|us|no|nothing|none|neither)(?:[^\w-]|$)|(?:^|[^\w-])(?:but|not|unlike|whereas|while|although|blocks|see also|instead of|rather than|independent of|(?:used|needed|required) by)(?:[^\w-]|$)`)
	// disowned marks an entry under Dependencies that points the other way, or nowhere.
	disowned = pattern(`(?i)\b(?:(?:depends?|builds?|rel(?:y|ies)) (?:on|upon)|requires?|needs?|uses?|blocked by) (?:this|us)\b|\b(?:not (?:a dependency|needed|required)|no dependency|unrelated|independent)\b|(?:\bnot|n['’]t) depend`)
	// otherList introduces a list of features that are not needed.
	otherList = pattern(`(?i)\b(?:(?:used|needed|required|depended on) by|depend[ae]nts|downstream|blocks|enables|related|see also)\b`)
	leadIn    = pattern(`(?i)^[^\pL\pN]*(?:\[x\] )?(?:the )?(?:features?:? )?`)
	listJoint = pattern(`(?i)^ ?(?:,(?: and)?|and|&) `)
)

// DependsOn returns those of slugs that a spec or a description declares it
// depends on, in their given order. A passing mention declares nothing.
func DependsOn(text string, slugs []string) []string {
	text = Text([]byte(text))
	var names []string
	if front := frontMatter().FindStringSubmatch(text); front != nil {
		if key := dependsKey().FindStringSubmatch(front[1]); key != nil {
			names = slugWord().FindAllString(yamlComment().ReplaceAllString(key[1], ""), -1)
		}
	}
	blocks := unwrapped(parse(text).blocks)
	for _, b := range blocks {
		for _, sentence := range sentenceEnd().Split(b.text, -1) {
			names = append(names, neededIn(sentence)...)
		}
	}
	declared := map[string]bool{}
	for _, name := range append(names, listedAsNeeded(blocks)...) {
		declared[featureName(name)] = true
	}
	var needed []string
	for _, slug := range slugs {
		if declared[featureName(slug)] {
			needed = lists.AppendNew(needed, slug)
		}
	}
	return needed
}

// unwrapped joins the lines of sentences that were wrapped.
func unwrapped(blocks []block) (joined []block) {
	var sentence strings.Builder
	for _, b := range blocks {
		if last := len(joined) - 1; b.kind == prose && last >= 0 && (joined[last].kind == prose || joined[last].kind == item) &&
			joined[last].level == b.level && !newSentence().MatchString(b.text) {
			sentence.WriteByte(' ')
		} else {
			joined = append(joined, b)
			sentence.Reset()
		}
		sentence.WriteString(b.text)
		joined[len(joined)-1].text = sentence.String()
	}
	return joined
}

// neededIn returns the words that follow a phrase such as "depends on".
func neededIn(sentence string) (names []string) {
	phrases := declares().FindAllStringSubmatchIndex(sentence, -1)
	for i, at := range phrases {
		before, phrase, rest := sentence[:at[2]], sentence[at[2]:at[3]], sentence[at[3]:]
		if i+1 < len(phrases) {
			rest = sentence[at[3]:phrases[i+1][2]]
		}
		if stop := notNeeded().FindStringIndex(rest); stop != nil {
			rest = rest[:stop[0]]
		}
		switch {
		case denied().MatchString(before):
		case strings.EqualFold(phrase, "needs"): // too common a word to reach far
			names = append(names, leadingNames(rest)...)
		default:
			names = append(names, slugWord().FindAllString(rest, -1)...)
		}
	}
	return names
}

// listedAsNeeded returns the words that start the items and rows under
// Dependencies, or under a line such as "Depends on:".
func listedAsNeeded(blocks []block) (names []string) {
	section, needed := 0, false // the level of the Dependencies heading, while under it
	for i, b := range blocks {
		level, name := b.asHeading()
		if level > 0 && level <= section {
			section = 0
		}
		switch {
		case level > 0 && section == 0 && (i > 0 || level > 1) && isDependenciesHeading(name):
			section, needed = level, true
		case level > 0 || b.kind != row && strings.HasSuffix(b.text, ":") && (b.kind == prose || introduces(b.text) || otherList().MatchString(b.text)):
			needed = (section > 0 || introduces(b.text)) && !otherList().MatchString(b.text) && !disowned().MatchString(b.text)
		case b.kind == prose && b.level == 0 && section == 0:
			needed = false
		case !needed || disowned().MatchString(b.text):
		case b.kind == item:
			names = append(names, leadingNames(b.text)...)
		case b.kind == row:
			names = append(names, leadingNames(plain(b.cell(max(0, b.column("slug", "feature", "dependency")))))...)
		}
	}
	return names
}

func isDependenciesHeading(name string) bool {
	return slices.ContainsFunc([]string{"dependencies", "prerequisites"}, func(word string) bool { return hasWords(slugOf(name), word) })
}

// introduces reports whether text ends in a phrase such as "depends on", which the list below completes.
func introduces(text string) bool {
	at := declares().FindStringSubmatchIndex(text)
	return at != nil && !strings.ContainsFunc(text[at[3]:], isAlnum) && !denied().MatchString(text[:at[2]])
}

// leadingNames returns the first word of text, and those that follow it as in "a, b and c".
func leadingNames(text string) (names []string) {
	for {
		text = leadIn().ReplaceAllString(text, "")
		name := slugWord().FindString(text)
		names, text = append(names, name), strings.TrimPrefix(text, name)
		joint := listJoint().FindString(text)
		if joint == "" {
			return names
		}
		text = text[len(joint):]
	}
}
