package app

var compactRows = rows{}
