package strength

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

var syntax = sync.OnceValue(func() (s struct{ token, number, text, branch, result, arrow, statement, clone *regexp.Regexp }) {
	s.token = regexp.MustCompile(`\bis not\b|\bnot in\b|\w+|[-+*/%<>=!&|]+`)
	s.number = regexp.MustCompile(`[\w.]*\d[\w.]*`)
	s.text = regexp.MustCompile(`"\x01*"`)
	s.branch = regexp.MustCompile(`^\s*(\} )?(else )?(if|elif|elsif)\b ?`)
	s.result = regexp.MustCompile(`\breturn +([^;\s][^;]*)`)
	s.arrow = regexp.MustCompile(`(=> |\blambda\b[^:]*: )[^{\s]`)
	s.statement = regexp.MustCompile(`^((await |delete |del |defer )?[\w.*\[\]"\x01]+(\(.*\)| [-+*/|]?= .*|\+\+|--)|(throw|raise|del|delete) .*|break|continue);?$`)
	s.clone = regexp.MustCompile(`\[\.\.\.([\w.]+)\]|\{ ?\.\.\.([\w.]+) ?\}|\b(?:(?:slices|maps)\.Clone|list|dict|structuredClone|(?:copy\.)?deepcopy)\(([\w.]+)\)|([\w.]+)\.(?:slice|copy)\(\)`)
	return s
})

func (l *line) numbers() (all []mutation) {
	for _, at := range syntax().number.FindAllStringIndex(l.code, -1) {
		digits := strings.ReplaceAll(l.code[at[0]:at[1]], "_", "")
		n, err := strconv.ParseFloat(digits, 64)
		if err != nil || l.code[at[0]] == '_' || strings.Trim(digits, "0123456789.") != "" || n > 1e15 {
			continue
		}
		k, decimals := value, 0
		if _, fraction, ok := strings.Cut(digits, "."); ok {
			decimals = max(1, len(fraction))
		}
		if l.isInBrackets(at[0]) || l.isBranch() {
			k = alone
		}
		all = append(all, l.replace(at[0], at[1], strconv.FormatFloat(n+1, 'f', decimals, 64), k))
		if n != 0 {
			all = append(all, l.replace(at[0], at[1], strconv.FormatFloat(0, 'f', decimals, 64), alone))
		}
	}
	return all
}

func (l *line) strings() (all []mutation) {
	for _, at := range syntax().text.FindAllStringIndex(l.code, -1) {
		k := value
		if l.isInBrackets(at[0]) || l.isBranch() || strings.HasPrefix(l.code[at[1]:], ":") {
			k = alone // a key
		}
		all = append(all, l.replace(at[0]+1, at[0]+1, "Z", k))
		if at[1]-at[0] > 3 { // for a test that looks for only a part of it
			all = append(all, l.replace(at[0]+1, at[1]-1, "Z", alone))
		}
	}
	return all
}

func (l *line) isInBrackets(at int) bool {
	return strings.Count(l.code[:at], "[") > strings.Count(l.code[:at], "]")
}

func (l *line) isBranch() bool { return syntax().branch.MatchString(l.code) }

func (l *line) negation() []mutation {
	start, end, not := len(syntax().branch.FindString(l.code)), len(l.code), "!"
	switch {
	case start == 0 || start == end || strings.HasPrefix(l.code[start:], "let "):
		return nil
	case l.lang == python:
		end, not = strings.LastIndex(l.code, ":"), "not "
	case l.lang == golang || l.lang == rust:
		start, end = max(start, strings.LastIndex(l.code, "; ")+2), strings.LastIndex(l.code, " {")
	case l.code[start] == '(':
		for end = start + 1; end < len(l.code) && depth(l.code[start:end]) > 0; {
			end++
		}
		start, end = start+1, end-1
	}
	if end <= start || depth(l.code[start:end]) != 0 {
		return nil
	}
	return []mutation{l.replace(start, end, not+"("+l.text[start:end]+")", condition)}
}

type swap struct {
	with string
	kind kind
}

var swaps = sync.OnceValue(func() map[string][]swap {
	table := map[string][]swap{"!": {{"", alone}}, "not": {{"", alone}}}
	for k, pairs := range map[kind]string{
		value:     "true:false,false:true,True:False,False:True,-:+,-=:+=,*:+,/:*,%:*,//:*,*=:+=,/=:*=,min:max,max:min,Min:Max,Max:Min",
		condition: "==:!=,!=:==,===:!==,!==:===,<:>=,>:<=,<=:>,>=:<,is:is not,is not:is,not in:in",
		// Strings can be added but not subtracted.
		alone: "+:-,+=:-=,++:--,--:++,<:<=,>:>=,<=:<,>=:>,&&:||,||:&&,and:or,or:and,in:not in,floor:ceil,ceil:floor,any:all,all:any,some:every,every:some",
	} {
		for pair := range strings.SplitSeq(pairs, ",") {
			from, to, _ := strings.Cut(pair, ":")
			table[from] = append(table[from], swap{to, k})
		}
	}
	for _, options := range table {
		slices.SortFunc(options, func(a, b swap) int { return int(a.kind - b.kind) })
	}
	return table
})

func (l *line) swaps() (all []mutation) {
	for _, at := range syntax().token.FindAllStringIndex(l.code, -1) {
		word := l.code[at[0]:at[1]]
		if !l.isOperator(word, " "+l.code[:at[0]], l.code[at[1]:]+" ") {
			continue
		}
		for _, s := range swaps()[word] {
			if s.kind < alone && l.isBranch() {
				s.kind = alone // it could undo the negation
			}
			all = append(all, l.replace(at[0], at[1], s.with, s.kind))
		}
	}
	for _, at := range syntax().clone.FindAllStringSubmatchIndex(l.code, -1) {
		all = append(all, l.replace(at[0], at[1], string(syntax().clone.ExpandString(nil, "$1$2$3$4", l.code, at)), alone))
	}
	return all
}

// isOperator tells a token that computes from one that is part of a type, a tag or a name.
func (l *line) isOperator(word, before, after string) bool {
	isSpaced := strings.HasSuffix(before, " ") && after[0] == ' '
	switch word {
	case "<", ">":
		return isSpaced || l.lang == python || l.lang == golang
	case "*", "-", "+", "/", "%":
		return isSpaced || !strings.ContainsAny(before[len(before)-1:], " \t([{,]:") && after[0] != ' '
	case "!":
		return after[0] != ' ' && strings.ContainsAny(before[len(before)-1:], " (")
	case "in":
		return l.lang == python && !strings.Contains(before, "for ")
	case "is", "is not", "not in", "not", "and", "or":
		return l.lang == python || l.lang == script
	case "min", "max", "Min", "Max", "floor", "ceil", "any", "all", "some", "every":
		return after[0] == '('
	}
	return true
}

// results makes a function give a wrong result, or none.
func (l *line) results() (all []mutation) {
	if l.lang == golang {
		return l.zeroResults()
	}
	nothing, instead, throw := "null", "1 ? %s : ", `throw new Error("Z"); `
	if l.lang == python {
		nothing, instead, throw = "None", "%s if 1 else ", `raise RuntimeError("Z"); `
	} else if l.lang != javascript {
		return nil
	}
	if at := syntax().result.FindStringSubmatchIndex(l.code); at != nil {
		for _, wrong := range []string{`"Z"`, nothing, "{}"} {
			if wrong != l.text[at[2]:at[3]] {
				all = append(all, l.replace(at[0], at[0], "return "+wrong+"; ", alone))
			}
		}
		all = append(all, l.replace(at[0], at[0], throw, crash))
	}
	for _, at := range syntax().arrow.FindAllStringSubmatchIndex(l.code, -1) {
		for _, wrong := range []string{nothing, `"Z"`} {
			all = append(all, l.replace(at[3], at[3], fmt.Sprintf(instead, wrong), alone))
		}
	}
	return all
}

// zeroResults has a Go function return zero values at once.
func (l *line) zeroResults() []mutation {
	const start = "package p;"
	source := start + l.text + strings.Repeat("}", max(0, depth(l.code)))
	if !strings.HasPrefix(l.code, "func ") {
		return nil
	}
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	if err != nil || len(file.Decls) == 0 {
		return nil
	}
	function, _ := file.Decls[0].(*ast.FuncDecl)
	if function == nil || function.Body == nil {
		return nil
	}
	var zeros []string
	if results := function.Type.Results; results != nil && len(results.List) > 0 && results.List[0].Names == nil {
		for _, field := range results.List {
			zeros = append(zeros, "*new("+source[field.Pos()-1:field.End()-1]+")")
		}
	}
	at := int(function.Body.Lbrace) - len(start)
	return []mutation{l.replace(at, at, " return "+strings.Join(zeros, ", ")+";", alone), l.replace(at, at, ` panic("Z");`, crash)}
}

// dropped keeps a call or an assignment from running. Go would miss its variables if it were gone.
func (l *line) dropped() []mutation {
	start := indent(l.code)
	isContinued := l.previous != "" && strings.ContainsAny(l.previous[len(l.previous)-1:], `,([=+-*/&|.\>?`) && !strings.HasSuffix(l.previous, "++")
	if start == 0 || isContinued || depth(l.code) != 0 || !syntax().statement.MatchString(l.code[start:]) {
		return nil
	}
	with := map[language]string{python: "pass", golang: "if false { " + l.text[start:] + " }", script: ""}
	replacement, ok := with[l.lang]
	if !ok {
		replacement = ";"
	}
	return []mutation{l.replace(start, len(l.code), replacement, alone)}
}
