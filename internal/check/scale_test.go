package check_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// section is a part of a module that shares two variables with all the other parts.
const section = `
variable "on_#" { default = false }
variable "name_#" {
  type    = string
  default = null
}
variable "cidrs_#" {
  type    = list(string)
  default = []
}
variable "tags_#" {
  type    = map(string)
  default = {}
}

resource "aws_vpc" "part_#" {
  count                = var.create && var.on_# ? 1 : 0
  cidr_block           = "10.0.0.0/16"
  enable_dns_hostnames = var.name_# != null
  tags                 = merge(var.tags, var.tags_#, { Part = "#" })
}

resource "aws_subnet" "part_#" {
  count      = var.create && var.on_# ? length(var.cidrs_#) : 0
  vpc_id     = aws_vpc.part_#[0].id
  cidr_block = var.cidrs_#[count.index]
  tags       = merge(var.tags, { Name = coalesce(var.name_#, "part-#") })
}

output "part_#" {
  value = aws_subnet.part_#[*].id
}
`

// BenchmarkScale shows how the cost grows with the module. Only its first run starts the provider.
func BenchmarkScale(b *testing.B) {
	installed := installProvider(b, "aws@4.31.0")
	for _, sections := range []int{40, 400} {
		source := "variable \"create\" { default = true }\nvariable \"tags\" {\n  type = map(string)\n  default = {}\n}\n"
		for i := range sections {
			source += strings.ReplaceAll(section, "#", fmt.Sprint(i))
		}
		dir := b.TempDir()
		must(b, os.WriteFile(filepath.Join(dir, "main.tf"), []byte(source), 0o644))
		b.Run(fmt.Sprint(2*sections, "-resources"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if result := checkWith(b, installed, dir); result.Verified != 2*sections {
					b.Fatalf("validated %d resources", result.Verified)
				}
			}
		})
	}
}
