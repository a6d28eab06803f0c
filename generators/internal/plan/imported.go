package plan

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/trellis-gen/trellis-gen/internal/format/lock"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
	"github.com/trellis-gen/trellis-gen/internal/text"
)

// The lock's lines for what an import took over unchanged must go when that import is reverted
// or dropped in a rebase, or the team's things would count as stale outputs. Git's union merge
// keeps a line whenever a neighbour has changed since. So each import also lists its lines in a
// receipt, a file that is never edited and that git therefore takes away cleanly. An imported
// line counts only while a receipt lists it.

const receiptExtension = ".lock"

// readReceipts returns the records of each receipt, by its path.
func (p *planner) readReceipts() (map[string][]lock.Record, error) {
	entries, err := fs.ReadDir(p.tree, trellisdir.Receipts)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	receipts := map[string][]lock.Record{}
	for _, entry := range entries {
		name := trellisdir.Receipts + "/" + entry.Name()
		if !entry.Type().IsRegular() || !strings.HasSuffix(name, receiptExtension) {
			continue
		}
		text, err := p.readLock(name)
		if err != nil {
			return nil, err
		}
		if isReceipt := name == receiptName(text); isReceipt { // any other file is not ours to remove
			receipts[name] = lock.Parse(text).Records
		}
	}
	return receipts, nil
}

func receiptName(text []byte) string {
	return trellisdir.Receipts + "/" + lock.Hash(text) + receiptExtension
}

func (l *locks) receipted() map[lock.Record]bool {
	return text.SetOf(slices.Concat(slices.Collect(maps.Values(l.receipts))...))
}

// dropUndoneImports takes the imported lines that no receipt lists out of a lock.
func (l *locks) dropUndoneImports(from *lock.Lock) {
	if len(from.Imported) == 0 {
		return
	}
	listed := l.receipted()
	from.Records = slices.DeleteFunc(from.Records, func(r lock.Record) bool { return from.Imported[r] && !listed[r] })
	maps.DeleteFunc(from.Imported, func(r lock.Record, _ bool) bool { return !listed[r] })
}

// importedRecords returns the wanted records of what an import, now or earlier, took over as it was.
// An edited output is not among them: it was ours before, and importing it adds no file to commit.
func (p *Plan) importedRecords() map[lock.Record]bool {
	imported, importing := map[lock.Record]bool{}, p.planner.options.EndsImport
	if !importing && len(p.locks.imported) == 0 || p.planner.home != nil { // git never undoes an import into a home
		return nil
	}
	for _, f := range p.comparisons {
		var known map[lock.Record]bool
		if importing && len(f.records) > 0 {
			known = subjectsOf(slices.Concat(p.planner.owned[f.records[0].Path], f.added))
		}
		for _, record := range f.records {
			asFound := f.change == nil || record.Key != "" && f.change.Action == Update
			if p.locks.imported[record] || importing && asFound && isContent(record) && !known[record.Subject()] {
				imported[record] = true
			}
		}
	}
	return imported
}

// addReceipt lists the imported records that have no receipt yet, before the lock names them.
func (p *Plan) addReceipt() error {
	listed := p.locks.receipted()
	fresh := slices.DeleteFunc(slices.Collect(maps.Keys(p.locks.wanted.Imported)), func(r lock.Record) bool { return listed[r] })
	if len(fresh) == 0 {
		return nil
	}
	text := lock.Receipt(fresh)
	return p.putLock(receiptName(text), text)
}

// dropSpentReceipts removes the receipts of which the lock has no line left.
func (p *Plan) dropSpentReceipts() error {
	for name, records := range p.locks.receipts {
		if slices.ContainsFunc(records, func(r lock.Record) bool { return p.locks.wanted.Imported[r] }) {
			continue
		}
		if err := p.putLock(name, nil); err != nil {
			return err
		}
		_ = os.Remove(p.tree.Abs(inSourceDir(p.sourceDir, trellisdir.Receipts))) // if it is empty now
	}
	return nil
}
