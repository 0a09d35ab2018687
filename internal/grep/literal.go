package grep

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// The only characters outside ASCII that equal an ASCII letter when case is ignored.
const (
	kelvin = '\u212A'
	longS  = '\u017F'
)

// filterable reports whether text that lacks a pattern's literals is sure not to match it.
func filterable(text []byte) bool {
	return !holdsRune(text, "\u212A") && !holdsRune(text, "\u017F")
}

// holdsRune looks for the lead byte first, which most text lacks altogether.
func holdsRune(text []byte, encoded string) bool {
	i := bytes.IndexByte(text, encoded[0])
	return i >= 0 && bytes.Contains(text[i:], []byte(encoded))
}

// Setting caseBit in every byte makes the two cases of an ASCII letter equal.
// It merges some other bytes too, which at worst admits a line needlessly.
const (
	caseBit  = 0x20
	eachByte = 0x0101010101010101
)

// literal is a string to look for, with ASCII case ignored.
type literal struct {
	text        []byte // with caseBit set
	rare, rarer int    // where its two least common bytes lie
	grams       []uint32
}

func newLiteral(text string) literal {
	l := literal{text: []byte(text)}
	for i := range l.text {
		l.text[i] |= caseBit
		switch {
		case rarity(text[i]) > rarity(text[l.rarer]):
			l.rare, l.rarer = l.rarer, i
		case l.rare == l.rarer || rarity(text[i]) > rarity(text[l.rare]):
			l.rare = i
		}
	}
	for i := 0; i+gramBytes <= len(text); i++ {
		l.grams = append(l.grams, hashGram(binary.LittleEndian.Uint32(l.text[i:])))
	}
	return l
}

// index returns the first place of l in text at or after from, or len(text).
func (l *literal) index(text []byte, from int) int {
	last := len(text) - len(l.text)
	for ; from <= last; from++ {
		from += findPair(text[from+l.rare:last+1+l.rare], text[from+l.rarer:], l.text[l.rare], l.text[l.rarer])
		if from <= last && l.begins(text[from:]) {
			return from
		}
	}
	return len(text)
}

func (l *literal) begins(text []byte) bool {
	for i, c := range l.text {
		if text[i]|caseBit != c {
			return false
		}
	}
	return true
}

// findPair returns the first i at which xs holds x and ys holds y, or len(xs).
// It tests eight places with each word.
func findPair(xs, ys []byte, x, y byte) int {
	const cases, stride = caseBit * eachByte, 32
	wantX, wantY := uint64(x)*eachByte, uint64(y)*eachByte
	hits := func(a, b []byte) uint64 {
		diff := ((binary.LittleEndian.Uint64(a) ^ wantX) | (binary.LittleEndian.Uint64(b) ^ wantY)) &^ cases
		return (diff - eachByte) &^ diff // the lowest top bit set marks the first zero byte
	}
	const tops = 0x80 * eachByte
	ys = ys[:len(xs)]
	i := 0
	for ; i <= len(xs)-stride; i += stride {
		a, b := (*[stride]byte)(xs[i:i+stride]), (*[stride]byte)(ys[i:i+stride])
		if (hits(a[:], b[:])|hits(a[8:], b[8:])|hits(a[16:], b[16:])|hits(a[24:], b[24:]))&tops != 0 {
			break
		}
	}
	for ; i <= len(xs)-8; i += 8 {
		if found := hits(xs[i:], ys[i:]) & tops; found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(xs) && (xs[i]|caseBit != x || ys[i]|caseBit != y) {
		i++
	}
	return i
}
