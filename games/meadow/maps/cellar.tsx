<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.8" name="cellar" tilewidth="100" tileheight="100" tilecount="12" columns="4">
 <image source="../public/cellar.png" width="400" height="300"/>
 <tile id="9" type="barrel"/>
 <tile id="10" type="torch">
  <properties>
   <property name="glow" type="color" value="#ffffb347"/>
  </properties>
 </tile>
</tileset>
