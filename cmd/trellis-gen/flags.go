package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/trellis-gen/trellis-gen/internal/exit"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// pickChoice reads a word that is one of the choices, in any letter case.
func pickChoice[T ~string](what, word string, choices []T) (T, error) {
	i := slices.IndexFunc(choices, func(choice T) bool { return strings.EqualFold(string(choice), word) })
	if i < 0 {
		return "", exit.UnknownName(what, word, choiceNames(choices))
	}
	return choices[i], nil
}

func choiceNames[T ~string](choices []T) []string {
	names := make([]string, len(choices))
	for i, choice := range choices {
		names[i] = string(choice)
	}
	return names
}

// choiceFlag adds a flag whose help and completion list its choices.
func choiceFlag[T ~string](cmd *cobra.Command, into *T, name, usage string, choices ...T) {
	names := choiceNames(choices)
	cmd.Flags().Func(name, usage+": "+strings.Join(names, ", "), func(word string) (err error) {
		*into, err = pickChoice("value", word, choices)
		return err
	})
	completeFlag(cmd, name, func([]string) []string { return names })
}

// csvFlag adds a flag that takes names between commas. An empty value gives
// an empty list rather than nil.
func csvFlag(cmd *cobra.Command, into *[]string, name, usage string) {
	cmd.Flags().Func(name, usage, func(list string) error {
		*into = append([]string{}, *into...)
		for _, item := range text.SplitList(list) {
			if !slices.Contains(*into, item) {
				*into = append(*into, item)
			}
		}
		return nil
	})
}

func requiredFlag(cmd *cobra.Command, into *string, name, usage string) {
	cmd.Flags().StringVar(into, name, "", usage+" (required)")
	_ = cmd.MarkFlagRequired(name) // it exists
}

func completeFlag(cmd *cobra.Command, name string, choices func(args []string) []string) {
	complete := func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		return choices(args), cobra.ShellCompDirectiveNoFileComp
	}
	_ = cmd.RegisterFlagCompletionFunc(name, complete) // the flag exists
}

// acceptFlagPrefixes lets any unambiguous start of a flag's name stand for it.
func acceptFlagPrefixes(cmd *cobra.Command) {
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, typed string) pflag.NormalizedName {
		meant, matches := typed, 0
		for _, name := range names {
			if strings.HasPrefix(name, typed) {
				meant, matches = name, matches+1
			}
		}
		if matches != 1 {
			meant = typed
		}
		return pflag.NormalizedName(meant)
	})
}
