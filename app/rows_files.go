package app

var filesRows = rows{}
