package shell

import (
	"slices"
	"strings"
)

// An Option is one flag, such as "-i" or "--in-place", with any value.
type Option struct {
	Name  string
	Value Word
}

// IsOption reports whether a word starts with a dash, and is not the dash alone.
func IsOption(word string) bool { return len(word) > 1 && word[0] == '-' }

// Arguments are a command's words, sorted into options and operands.
type Arguments struct {
	Options  []Option
	Operands []Word
	// Dashes is the number of operands before "--", or -1 without it.
	Dashes int
}

// Scan reads words as getopt_long does. withValue lists, separated by spaces, the
// options that take a value. A short one that ends in "?" takes only a value
// that is attached, as in `sed -i.bak`.
func Scan(words []Word, withValue string) Arguments { return scan(words, withValue, false) }

// scanLeading is Scan for a program whose options end at its first operand.
func scanLeading(words []Word, withValue string) Arguments { return scan(words, withValue, true) }

func scan(words []Word, withValue string, stopAtOperand bool) Arguments {
	args := Arguments{Dashes: -1}
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		switch {
		case word.Text == "--":
			args.Dashes = len(args.Operands)
			args.Operands = append(args.Operands, words...)
			return args
		case strings.HasPrefix(word.Text, "--"):
			name, value, attached := strings.Cut(word.Text, "=")
			option := Option{name, Word{value, word.Unknown}}
			if !attached && Among(name, withValue) && len(words) > 0 {
				option.Value, words = words[0], words[1:]
			}
			args.Options = append(args.Options, option)
		case IsOption(word.Text):
			words = args.cluster(word, words, withValue)
		case stopAtOperand:
			args.Operands = append([]Word{word}, words...)
			return args
		default:
			args.Operands = append(args.Operands, word)
		}
	}
	return args
}

// cluster reads short options such as -rf, and returns the words that remain.
func (a *Arguments) cluster(word Word, rest []Word, withValue string) []Word {
	for i := 1; i < len(word.Text); i++ {
		option := Option{Name: "-" + word.Text[i:i+1]}
		needsValue := Among(option.Name, withValue)
		if !needsValue && !Among(option.Name+"?", withValue) {
			a.Options = append(a.Options, option)
			continue
		}
		option.Value = Word{word.Text[i+1:], word.Unknown}
		if needsValue && option.Value.Text == "" && len(rest) > 0 {
			option.Value, rest = rest[0], rest[1:]
		}
		a.Options = append(a.Options, option)
		break
	}
	return rest
}

// scanWords is Scan for a program whose options are whole words after one dash,
// such as -count=1. In withValue, "-o+" is an option that may also be written -oFILE.
func scanWords(words []Word, withValue string) Arguments {
	args := Arguments{Dashes: -1}
	for len(words) > 0 {
		word := words[0]
		if words = words[1:]; !IsOption(word.Text) {
			args.Operands = append(args.Operands, word)
			continue
		}
		name, value, attached := strings.Cut(word.Text, "=")
		option := Option{name, Word{value, word.Unknown}}
		if Among(word.Text[:2]+"+", withValue) && len(name) > 2 {
			option = Option{word.Text[:2], Word{word.Text[2:], word.Unknown}}
		} else if !attached && (Among(name, withValue) || Among(name+"+", withValue)) && len(words) > 0 {
			option.Value, words = words[0], words[1:]
		}
		args.Options = append(args.Options, option)
	}
	return args
}

// is reports whether o is one of names. A long option may be abbreviated.
func (o Option) is(names string) bool {
	for name := range strings.FieldsSeq(names) {
		if name == o.Name || len(o.Name) > 2 && strings.HasPrefix(name, o.Name) {
			return true
		}
	}
	return false
}

// Has reports whether any of the space-separated options is given.
func (a Arguments) Has(names string) bool {
	return slices.ContainsFunc(a.Options, func(o Option) bool { return o.is(names) })
}

// named returns the options that have one of the names, spelt in full, in order.
func (a Arguments) named(names string) []Option {
	return slices.DeleteFunc(slices.Clone(a.Options), func(o Option) bool { return !Among(o.Name, names) })
}

// hasExactly is Has without abbreviations, for a name that starts as another does.
func (a Arguments) hasExactly(names string) bool { return len(a.named(names)) > 0 }

// only reports whether every option given is one of names, spelt in full.
func (a Arguments) only(names string) bool {
	return !slices.ContainsFunc(a.Options, func(o Option) bool { return !Among(o.Name, names) })
}

// Values returns the values given to any of the space-separated options.
func (a Arguments) Values(names string) []Word {
	var values []Word
	for _, option := range a.Options {
		if option.is(names) && option.Value.Text != "" {
			values = append(values, option.Value)
		}
	}
	return values
}

// from returns the words from index n on, if there are any.
func from(words []Word, n int) []Word { return words[min(n, len(words)):] }
