package client

import (
	"encoding"
	"encoding/json"
	"reflect"
	"strconv"
	"strings"
)

// appendJSON appends what encoding/json would write for v. That package first prepares every type
// that v could hold, which is a tenth of the hook's whole run; this visits only what v does hold.
// It hands over any value that is not a struct, list, string or boolean of the plainest kind.
func appendJSON(out []byte, v reflect.Value) ([]byte, error) {
	switch v.Interface().(type) {
	case json.Marshaler, encoding.TextMarshaler:
		return appendMarshalled(out, v)
	}
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return appendString(out, v.String()), nil
	case kind == reflect.Bool:
		return strconv.AppendBool(out, v.Bool()), nil
	case kind == reflect.Pointer && !v.IsNil():
		return appendJSON(out, v.Elem())
	case kind == reflect.Slice && v.Len() > 0 && v.Type().Elem().Kind() != reflect.Uint8:
		return appendList(out, v)
	case kind == reflect.Struct:
		return appendStruct(out, v)
	}
	return appendMarshalled(out, v)
}

func appendMarshalled(out []byte, v reflect.Value) ([]byte, error) {
	text, err := json.Marshal(v.Interface())
	return append(out, text...), err
}

func appendList(out []byte, v reflect.Value) (_ []byte, err error) {
	separator := byte('[')
	for i := 0; i < v.Len() && err == nil; i++ {
		out, err = appendJSON(append(out, separator), v.Index(i))
		separator = ','
	}
	return append(out, ']'), err
}

func appendStruct(start []byte, v reflect.Value) (_ []byte, err error) {
	out := append(start, '{')
	for i := 0; i < v.NumField() && err == nil; i++ {
		field, value := v.Type().Field(i), v.Field(i)
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" || option != "" && option != "omitempty" {
			return appendMarshalled(start, v)
		}
		if option == "omitempty" && isEmpty(value) {
			continue
		}
		if len(out) > len(start)+1 {
			out = append(out, ',')
		}
		out, err = appendJSON(append(appendString(out, name), ':'), value)
	}
	return append(out, '}'), err
}

func isEmpty(v reflect.Value) bool {
	if v.Kind() == reflect.Slice || v.Kind() == reflect.Map {
		return v.Len() == 0
	}
	return v.Kind() != reflect.Struct && v.IsZero()
}

// appendString leaves invalid UTF-8 as it is, for the daemon's decoder to replace.
func appendString(out []byte, s string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	for i := range len(s) {
		switch b := s[i]; {
		case b == '"' || b == '\\':
			out = append(out, '\\', b)
		case b == '\n':
			out = append(out, '\\', 'n')
		case b < ' ':
			out = append(out, '\\', 'u', '0', '0', hex[b>>4], hex[b&0xf])
		default:
			out = append(out, b)
		}
	}
	return append(out, '"')
}
