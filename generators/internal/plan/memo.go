package plan

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"

	"github.com/trellis-gen/trellis-gen/generators/internal/output"
	"github.com/trellis-gen/trellis-gen/internal/source/trellisdir"
)

// Working out each output's hash would be a sixth of a large check. So generate leaves a memo: for
// each of the output's files, a checksum of its path, its bytes and its hash together. While a
// file and the lock's hash give that checksum again, the hash is right.
//
// The memo says nothing of the disk, which is always compared byte by byte. One that is missing,
// damaged or for other files only costs time.

const memoFile = trellisdir.Runtime + "/generated.memo"

// A memo is a checksum for each file, in the output's order.
type memo []byte

// checksum is zero for a file that the memo lacks.
func (m memo) checksum(file int) uint32 {
	if len(m) < (file+1)*crc32.Size {
		return 0
	}
	return binary.BigEndian.Uint32(m[file*crc32.Size:])
}

func (p *planner) readMemo() memo {
	if p.home != nil {
		return nil
	}
	data, _ := p.readLock(memoFile)
	return data
}

func checksumOf(file *output.File, content []byte, hash string, scratch *bytes.Buffer) uint32 {
	scratch.Reset()
	scratch.WriteByte(output.Revision) // another revision may hash the same bytes differently
	scratch.WriteString(file.Path)
	scratch.WriteString(hash)
	if file.Verbatim { // a copied file is hashed by its bytes, and others by what they say
		scratch.WriteByte(0)
	}
	return crc32.Update(crc32.ChecksumIEEE(content), crc32.IEEETable, scratch.Bytes())
}

// keepMemo brings the memo up to date, and removes it with the lock.
func (p *Plan) keepMemo() {
	var wanted memo
	if p.locks.wantedText != nil && p.planner.home == nil {
		wanted = make(memo, 0, len(p.files)*crc32.Size)
		for i := range p.files {
			wanted = binary.BigEndian.AppendUint32(wanted, p.comparisons[i].checksum)
		}
	}
	if len(wanted) == 0 || !bytes.Equal(wanted, p.memo) {
		_ = p.putLock(memoFile, wanted)
	}
}
