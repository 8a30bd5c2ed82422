// Package memfile makes a file that other processes can write and read, but that has no name on any disk. tfwitness has
// Terraform save plans into such a file, because a saved plan holds every secret unencrypted.
package memfile

import "os"

// File is a nameless file. It disappears when it is closed, or when this process ends in any way.
type File struct {
	// Path is how this process and the processes that it starts can open the file.
	Path string

	file *os.File
}

// Close releases the file and its content.
func (f *File) Close() { _ = f.file.Close() }
