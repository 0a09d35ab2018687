package grep

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"sync"
)

const (
	gramBytes = 4
	hashBits  = 19 // so a summary takes at most 64 KiB
)

func hashGram(gram uint32) uint32 {
	return ((gram | caseBit*0x01010101) * 0x9E3779B1) >> (32 - hashBits)
}

// summary has a bit set for the hash of every four bytes in a file, ASCII case
// ignored. A literal with a clear bit is not in the file. Its length is a power of two.
type summary []uint64

// admits reports whether the summarised file may match p.
func (s summary) admits(p *Pattern) bool {
	for _, c := range p.required {
		if !slices.ContainsFunc(c, s.mayHold) {
			return false
		}
	}
	return true
}

func (s summary) mayHold(l literal) bool {
	for _, h := range l.grams {
		if s[int(h/64)&(len(s)-1)]&(1<<(h%64)) == 0 {
			return false
		}
	}
	return true
}

// summariser builds summaries, one at a time. It marks bytes rather than bits
// because a plain store is much faster than updating a word.
type summariser struct {
	marks [1 << hashBits]byte
	words [1 << hashBits / 64]uint64
	mask  uint32
}

var summarisers = sync.Pool{New: func() any { return new(summariser) }}

// begin starts on a file of the given size.
func (b *summariser) begin(size int64) {
	b.mask = 1<<min(max(bits.Len64(uint64(size)), 6), hashBits) - 1
	clear(b.marks[:b.mask+1])
}

func (b *summariser) add(text []byte) {
	marks, mask := &b.marks, b.mask&(1<<hashBits-1)
	for ; len(text) >= 11; text = text[8:] {
		low, high := binary.LittleEndian.Uint64(text), binary.LittleEndian.Uint64(text[3:])
		marks[hashGram(uint32(low))&mask] = 1
		marks[hashGram(uint32(low>>8))&mask] = 1
		marks[hashGram(uint32(low>>16))&mask] = 1
		marks[hashGram(uint32(high))&mask] = 1
		marks[hashGram(uint32(high>>8))&mask] = 1
		marks[hashGram(uint32(high>>16))&mask] = 1
		marks[hashGram(uint32(high>>24))&mask] = 1
		marks[hashGram(uint32(high>>32))&mask] = 1
	}
	for ; len(text) >= gramBytes; text = text[1:] {
		marks[hashGram(binary.LittleEndian.Uint32(text))&mask] = 1
	}
}

// finish packs the marks into bits, and halves them while at most half would be set.
func (b *summariser) finish() summary {
	words := b.words[:(b.mask+1)/64]
	for i := range words {
		group, word := (*[64]byte)(b.marks[i*64:]), uint64(0)
		for j := 0; j < 64; j += 8 {
			word |= binary.LittleEndian.Uint64(group[j:]) * 0x0102040810204080 >> 56 << j
		}
		words[i] = word
	}
	for len(words) > 1 {
		low, high, set := words[:len(words)/2], words[len(words)/2:], 0
		for i := range low {
			set += bits.OnesCount64(low[i] | high[i])
		}
		if set > len(low)*32 {
			break
		}
		for i := range low {
			low[i] |= high[i]
		}
		words = low
	}
	return slices.Clone(words)
}
